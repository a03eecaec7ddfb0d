/** Finds the answer in a model's last reply. */

/**
 * The last `<response>` tag, else the whole reply, trimmed. Thinking never counts, not even a tag inside it. A chat
 * template may open the thinking itself, so that the reply only closes it.
 */
export function finalAnswer(reply: string): string {
  const said = reply.replace(/<(think|thinking)>[^]*?(<\/\1>|$)/g, "").split(/<\/think(?:ing)?>/).at(-1)!;
  const end = said.lastIndexOf("</response>");
  const start = end < 0 ? -1 : said.lastIndexOf("<response>", end);
  return (start < 0 ? said : said.slice(start + "<response>".length, end)).trim();
}
