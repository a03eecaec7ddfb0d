/** `paginate`: calls a tool for each of its pages, and shows them to checks as one list. */
import {
  createFailure,
  EXIT,
  failuresOf,
  type Note,
  OcarinaError,
  runError,
  warningText,
  withNotes,
} from "../../base/errors.ts";
import { MIB } from "../../base/files.ts";
import { isCollection, type Json, type JsonObject, textOf } from "../../base/json.ts";
import type { RequestOptions } from "../../mcp/protocol/types.ts";
import { MAX_MESSAGE_BYTES } from "../../mcp/transport/lines.ts";
import { viewOf } from "../../schema/view.ts";
import { applyPath, type Path } from "../expr/path.ts";
import { parseOutput } from "../v1/text_view.ts";
import { Value } from "../value.ts";
import { VIEWS } from "../views.ts";
import { type CallContext, type CallResponse, joinReplies, type Paginate, type PreparedCall } from "./call_type.ts";

const MAX_PAGES = 10_000;

export interface PagedCall {
  paginate: Paginate;
  /** The arguments of the first page. */
  args: JsonObject;
  definition?: JsonObject;
  preparePage(args: JsonObject): PreparedCall;
}

function jsonOf({ output }: CallResponse, { items: { span } }: Paginate): Json {
  const json = parseOutput(output);
  if (json !== undefined) return json;
  throw runError("paginate needs JSON, and the output is not JSON", {
    span,
    code: "check_failed",
    actual: output.text,
  });
}

function itemsOf(page: Json, { items: { path, span } }: Paginate): Json[] {
  try {
    // Go's encoder writes an empty list as null.
    const items = applyPath(path, page) ?? [];
    if (Array.isArray(items)) return items;
    throw runError(`the path ${path.text} does not lead to a list`);
  } catch (error) {
    const [{ message, hint }] = failuresOf(error);
    const details = { span, hint, code: "check_failed", actual: JSON.stringify(page) } as const;
    throw runError(`a page has no items: ${message}`, details);
  }
}

function isNamedBySchema({ steps }: Path, schema: Json | undefined): boolean {
  let view = viewOf(schema);
  for (const step of steps) {
    if (step.kind !== "key" || !view.propertyNames.includes(step.key)) return false;
    view = view.property(step.key);
  }
  return true;
}

/** A list of one page may lack the cursor's key. But so does every list if the path has a typo, and is then cut short. */
function warnOfMissingCursor(error: unknown, { paginate, definition }: PagedCall, { variables }: CallContext): void {
  const { path, span } = paginate.cursor;
  if (isNamedBySchema(path, definition?.outputSchema)) return;
  const [{ message, hint }] = failuresOf(error);
  const text = `paginate stopped after the first page: ${message}${hint ? `; ${hint}` : ""}`;
  variables.warn(warningText(createFailure(EXIT.failed, text, { span })));
}

/** The cursor for the next page, unless it is absent, null or empty. An offset of 0 is a cursor. */
function nextCursor(page: Json, { cursor: { path } }: Paginate, onAbsent?: (error: unknown) => void): Json | undefined {
  try {
    const cursor = applyPath(path, page);
    const isEmpty = cursor === null || cursor === "" || (isCollection(cursor) && Object.keys(cursor).length === 0);
    return isEmpty ? undefined : cursor;
  } catch (error) {
    onAbsent?.(error);
  }
}

/** A cursor takes its argument's type, as a variable does: an offset may come as a number and go back as text. */
function argumentsFor(cursor: Json, { paginate: { arg }, args, definition }: PagedCall): JsonObject {
  const typing = VIEWS[2].typingBySchema(definition?.inputSchema).property(arg.name);
  return { ...args, [arg.name]: typing.convert(Value.fromJson(cursor, "reply")) };
}

function joinPages(pages: CallResponse[], items: Json[]): CallResponse {
  const content = pages.map(({ reply }) => reply.result!.content).filter((blocks) => Array.isArray(blocks)).flat();
  const reply = { ...joinReplies(pages.map((page) => page.reply)), result: { content, pages: pages.length } };
  return { reply, output: Value.fromResult(items), isError: false, pages };
}

/** Tells a list that goes on from one that would never end. */
class PageHistory {
  /** The number of each page, by its items and the cursor that it gave. A server may give one cursor for all pages. */
  readonly #numbers = new Map<string, number>();
  #size = 0;

  /** Takes in a page that is not the last. Throws unless the next may be asked for. */
  add(items: Json[], cursor: Json, { cursor: { span }, arg }: Paginate): void {
    const key = JSON.stringify([cursor, items]);
    const earlier = this.#numbers.get(key);
    if (earlier) {
      const message = `the pages never end: the server gave the cursor and the items of page ${earlier} again`;
      const hint = `does the tool read its cursor from "${arg.name}"?`;
      throw runError(message, { span, hint, code: "check_failed" });
    }
    this.#numbers.set(key, this.#numbers.size + 1);
    this.#size += key.length;
    if (this.#numbers.size < MAX_PAGES && this.#size <= MAX_MESSAGE_BYTES) return;
    const message = `the list has more than the limit of ${MAX_PAGES} pages or ${MAX_MESSAGE_BYTES / MIB} MiB`;
    throw runError(message, { span, code: "too_many_pages" });
  }
}

function withPageNote(error: unknown, number: number, cursor: Json | undefined): unknown {
  if (!(error instanceof OcarinaError)) return error;
  if (cursor === undefined && error.failures[0].code !== "timeout") return error;
  const text = cursor === undefined ? `${number}` : `${number}, asked for with the cursor ${textOf(cursor)}`;
  const note: Note = { label: "page", text };
  return new OcarinaError(error.failures.map((each) => withNotes(each, note)));
}

/** Follows the cursors to the end. The timeout is for all pages together. A page that is an error is the response. */
export async function sendPages(call: PagedCall, context: CallContext, options: RequestOptions): Promise<CallResponse> {
  const { paginate } = call;
  const { clock } = context.host;
  const startedAt = clock.now();
  const history = new PageHistory();
  const pages: CallResponse[] = [];
  const lists: Json[][] = [];
  let cursor: Json | undefined;
  try {
    do {
      const isFirst = cursor === undefined;
      const args = cursor === undefined ? call.args : argumentsFor(cursor, call);
      const page = await call.preparePage(args).send({ ...options, spentMs: clock.now() - startedAt });
      pages.push(page);
      if (page.reply.error || page.isError) {
        return {
          ...page,
          reply: joinReplies(pages.map((page) => page.reply)),
          pages,
        };
      }
      const json = jsonOf(page, paginate);
      const items = itemsOf(json, paginate);
      const next = nextCursor(
        json,
        paginate,
        isFirst ? (error) => warnOfMissingCursor(error, call, context) : undefined,
      );
      if (next !== undefined) history.add(items, next, paginate);
      lists.push(items);
      cursor = next;
    } while (cursor !== undefined);
  } catch (error) {
    throw withPageNote(error, lists.length + 1, cursor);
  }
  return joinPages(pages, lists.flat());
}
