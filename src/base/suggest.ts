/** Finds the name that a user probably meant. */

const MAX_COMPARED_LENGTH = 100;
const MAX_LISTED_NAMES = 30;

/** The form in which names are compared where case, white space, `-` and `_` do not matter. */
export function foldName(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, "");
}

/** The Damerau-Levenshtein distance: a swap of two neighbouring letters counts as one edit. */
function editDistance(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, index) => index)];
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(rows[i - 1][j] + 1, row[j - 1] + 1, rows[i - 1][j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
      const isSwap = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      if (isSwap) row[j] = Math.min(row[j], rows[i - 2][j - 2] + 1);
    }
    rows.push(row);
  }
  return rows[a.length][b.length];
}

/** The candidate that `word` most likely misspells, with at most one edit in three letters. */
export function closest(word: string, candidates: Iterable<string>): string | undefined {
  const wanted = foldName(word.slice(0, MAX_COMPARED_LENGTH));
  let best: string | undefined;
  let maxEdits = Math.max(1, Math.floor(wanted.length / 3));
  for (const candidate of candidates) {
    const folded = foldName(candidate.slice(0, MAX_COMPARED_LENGTH));
    const edits = Math.abs(folded.length - wanted.length) > maxEdits ? Infinity : editDistance(wanted, folded);
    if (edits > maxEdits) continue;
    best = candidate;
    maxEdits = edits - 1;
  }
  return best;
}

/** A hint for an unknown name: the closest candidate, or else a list of them. `kind` is a plural, such as "tools". */
export function didYouMean(word: string, candidates: Iterable<string>, kind: string): string {
  const names = [...candidates];
  const similar = closest(word, names);
  if (similar !== undefined) return `did you mean "${similar}"?`;
  if (names.length === 0) return `there are no ${kind}`;
  const more = names.length > MAX_LISTED_NAMES ? ` and ${names.length - MAX_LISTED_NAMES} more` : "";
  return `the ${kind} are ${names.slice(0, MAX_LISTED_NAMES).join(", ")}${more}`;
}
