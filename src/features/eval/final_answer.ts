/** The text in the last `<response>` tag, or else the whole reply. The model's thinking never counts. */
export function finalAnswer(reply: string): string {
  const withoutBlocks = reply.replace(/<(think|thinking)>[^]*?(<\/\1>|$)/g, "");
  // A chat template may open the thinking itself, so that the reply only closes it.
  const text = withoutBlocks.split(/<\/think(?:ing)?>/).at(-1)!;
  const end = text.lastIndexOf("</response>");
  const start = end < 0 ? -1 : text.lastIndexOf("<response>", end);
  return (start < 0 ? text : text.slice(start + "<response>".length, end)).trim();
}
