/** How wide a text is on a terminal, where East Asian letters and emoji take two columns. */

const WIDE =
  /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe4f\uff00-\uff60]|\p{Emoji_Presentation}/gu;

/** The columns that a text takes on a terminal. */
export function widthOf(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : [...text.replace(/[\p{Mn}\p{Cf}]/gu, "").replace(WIDE, "  ")].length;
}

/** Cuts a line to a number of columns. */
export function fitted(line: string, columns: number): string {
  if (widthOf(line) <= columns) return line;
  let kept = "", room = columns - 1;
  for (const char of line) {
    if ((room -= widthOf(char)) < 0) break;
    kept += char;
  }
  return `${kept}…`;
}
