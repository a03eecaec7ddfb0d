/** Names that every model API takes, for tools whose own names some refuse. */

const ACCEPTED = /^[A-Za-z_][\w-]{0,63}$/;

/** A distinct function name for each name, in order. An accepted name stays, unless an earlier entry is the same. */
export function functionNames(names: readonly string[]): string[] {
  const reserved = new Set(names.filter((name) => ACCEPTED.test(name)));
  const used = new Set<string>();
  return names.map((name) => {
    const stem = name.replace(/[^\w-]/gu, "_").replace(/^(?![A-Za-z_])/, "_");
    let chosen = stem.slice(0, 64);
    for (let count = 2; used.has(chosen) || chosen !== name && reserved.has(chosen); count++) {
      chosen = `${stem.slice(0, 63 - String(count).length)}_${count}`;
    }
    used.add(chosen);
    return chosen;
  });
}
