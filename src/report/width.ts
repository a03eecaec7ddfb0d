/**
 * How wide a text is on a terminal, where East Asian letters and emoji take two columns. `string-width` is more exact
 * for joined emoji, but it costs about 70 ms of start-up, and eight times as much for each line.
 */

const WIDE =
  /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe4f\uff00-\uff60]|\p{Emoji_Presentation}/gu;

export function widthOf(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : [...text.replace(/[\p{Mn}\p{Cf}]/gu, "").replace(WIDE, "  ")].length;
}

export function truncateToWidth(line: string, maxWidth: number): string {
  if (widthOf(line) <= maxWidth) return line;
  let kept = "";
  let width = 0;
  for (const char of line) {
    width += widthOf(char);
    if (width >= maxWidth) break;
    kept += char;
  }
  return `${kept}…`;
}
