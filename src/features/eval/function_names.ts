const MAX_LENGTH = 64;
const VALID_NAME = /^[A-Za-z_][\w-]{0,63}$/;

/** Maps tool names to distinct names that every model API accepts. A valid name is kept, unless it is a duplicate. */
export function functionNames(names: readonly string[]): string[] {
  const reserved = new Set(names.filter((name) => VALID_NAME.test(name)));
  const used = new Set<string>();
  return names.map((name) => {
    const stem = name.replace(/[^\w-]/gu, "_").replace(/^(?![A-Za-z_])/, "_");
    let candidate = stem.slice(0, MAX_LENGTH);
    for (let count = 2; used.has(candidate) || (candidate !== name && reserved.has(candidate)); count++) {
      const suffix = `_${count}`;
      candidate = stem.slice(0, MAX_LENGTH - suffix.length) + suffix;
    }
    used.add(candidate);
    return candidate;
  });
}
