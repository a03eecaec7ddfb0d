/** Did-you-mean. */

/** Edits between two words; a swap of neighbours is one. */
function distance(a: string, b: string): number {
  let [before, previous]: number[][] = [[], Array.from({ length: b.length + 1 }, (_, index) => index)];
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
      if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1]) {
        row[j] = Math.min(row[j], before[j - 2] + 1);
      }
    }
    [before, previous] = [previous, row];
  }
  return previous[b.length];
}

const fold = (word: string): string => word.slice(0, 100).toLowerCase().replace(/[-_ ]/g, "");

/** The candidate that `word` most likely misspells. */
export function closest(word: string, candidates: Iterable<string>): string | undefined {
  const wanted = fold(word);
  let best: string | undefined;
  let least = Math.max(1, Math.floor(wanted.length / 3)) + 1;
  for (const candidate of candidates) {
    const folded = fold(candidate);
    const edits = Math.abs(folded.length - wanted.length) < least ? distance(wanted, folded) : least;
    if (edits < least) [best, least] = [candidate, edits];
  }
  return best;
}

/** A hint for an unknown name: the nearest candidate, else the first few of them under the heading `kind`. */
export function didYouMean(word: string, candidates: Iterable<string>, kind: string): string {
  const names = [...candidates];
  const near = closest(word, names);
  if (near !== undefined) return `did you mean "${near}"?`;
  if (names.length === 0) return `there are no ${kind}`;
  return `the ${kind} are ${names.slice(0, 30).join(", ")}${names.length > 30 ? ` and ${names.length - 30} more` : ""}`;
}
