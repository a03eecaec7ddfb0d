/** Texts with the escapes of their JSON decoded, so that a search finds `café` where a server wrote `caf\u00e9`. */
import { isCollection, isObject, type Json, type JsonObject, tryParseJson } from "../../base/json.ts";
import type { CheckInput } from "./check_type.ts";

const MAX_DEPTH = 100;

/**
 * A string may hold a JSON document, as when a server echoes a request. With `keepsInnerQuotes` its quotes stay escaped,
 * so that its keys and values cannot pass for the output's own.
 */
type DecodeOptions = { keepsInnerQuotes?: boolean };

function decodeString(escaped: string, options: DecodeOptions, depth: number): string {
  const text: string = JSON.parse(`"${escaped}"`);
  const decoded = decodeEscapes(text, options, depth + 1);
  return options.keepsInnerQuotes && isCollection(tryParseJson(text)) ? decoded.replaceAll('"', '\\"') : decoded;
}

/** Also decodes JSON inside its strings. A text that is not JSON stays as it is, since its backslashes are its own. */
function decodeEscapes(text: string, options: DecodeOptions = {}, depth = 0): string {
  if (!text.includes("\\") || depth > MAX_DEPTH || tryParseJson(text) === undefined) return text;
  let decoded = "";
  let done = 0;
  let isInString = false;
  // One pattern for a whole string would overflow the stack on megabytes.
  for (const { 0: token, index } of text.matchAll(/\\.|"/g)) {
    if (token !== '"') continue;
    const piece = text.slice(done, index);
    const hasEscapes = isInString && piece.includes("\\");
    decoded += `${hasEscapes ? decodeString(piece, options, depth) : piece}"`;
    done = index + 1;
    isInString = !isInString;
  }
  return decoded + text.slice(done);
}

/** Each of the blocks that an output was joined from may be JSON by itself. */
export function decodeOutput({ output, attempt }: CheckInput, options?: DecodeOptions): string {
  const { text } = output;
  if (!text.includes("\\")) return text;
  const blocks = output === attempt.output ? attempt.blocks : undefined;
  const byBlock = blocks?.map((block) => decodeEscapes(block.text, options)).join("\n") ?? text;
  return byBlock === text ? decodeEscapes(text, options) : byBlock;
}

const oneOrManyObjects = (list: Json | undefined): JsonObject[] => [list].flat().filter(isObject);

/** The texts of a tool's content, a resource's parts, or a prompt's messages. */
function blockTexts({ content, contents, messages }: JsonObject): string[] {
  const ofMessages = oneOrManyObjects(messages).map((message) => message.content);
  const blocks = [content, contents, ...ofMessages].flatMap(oneOrManyObjects);
  const texts = blocks.map(({ text, resource }) => isObject(resource) ? resource.text : text);
  return texts.filter((text) => typeof text === "string");
}

/**
 * The texts in which something forbidden must not be: the output, and each text block unless a part of the output was
 * picked. Each comes whole, so that `^` and `$` keep their meaning, and again decoded if that differs.
 */
export function* textsOfReply(input: CheckInput): Generator<string> {
  const { output, attempt } = input;
  yield output.text;
  const decoded = decodeOutput(input);
  if (decoded !== output.text) yield decoded;
  if (output !== attempt.output) return;
  for (const text of blockTexts(attempt.reply.result ?? {})) {
    if (text === output.text) continue;
    yield text;
    if (text.includes("\\")) yield decodeEscapes(text);
  }
}
