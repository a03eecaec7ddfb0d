/** Damaged messages, for the fuzzers of the wire. */
import * as fc from "fast-check";

const AWKWARD = [
  ...["null", "true", "false", "0", "-1", "1.5", "1e999", "18446744073709551615", '""', '"1"', '"\\ud800\\u0000\\n"'],
  ...["[]", "{}", "[null]", "[[1]]", "[{}]", '{"toString":1}', '[{"toString":1}]', '{"__proto__":{"x":1}}'],
  ...['"__proto__"', '"世界"', "[".repeat(20_000) + "]".repeat(20_000)],
];

/** The text of any JSON value, and often of an awkward one. */
export const anyJson = fc.oneof({ arbitrary: fc.constantFrom(...AWKWARD), weight: 3 }, fc.json({ maxDepth: 2 }));

/** Which values of a document to change, each into a JSON text or into nothing. */
export const damages = fc.array(fc.tuple(fc.nat(500), fc.option(anyJson, { nil: undefined })), { maxLength: 2 });

/** A document's text with those changes. */
export function damaged(document: unknown, changes: [number, string | undefined][]) {
  let size = 0, at = 0;
  JSON.stringify(document, (_, value) => (size++, value));
  const text = JSON.stringify(document, (_, value) => {
    const here = at++, index = changes.findIndex(([place]) => place % size === here);
    return index < 0 ? value : changes[index][1] && `\0${index}`;
  }) ?? "";
  return text.replace(/"\\u0000(\d)"/g, (_, index) => changes[index][1]!);
}

/** Stands in for the network until it is disposed of, so that no address that a fuzzer makes up is reached. */
export function fakeNetwork(answer: (url: URL, init: RequestInit) => Response | Promise<Response>) {
  const [real, { createHttpClient }] = [globalThis.fetch, Deno];
  globalThis.fetch = async (url, init) => await answer(new URL(String(url)), init ?? {});
  Object.assign(Deno, { createHttpClient() {} });
  return { [Symbol.dispose]: () => void (globalThis.fetch = real, Object.assign(Deno, { createHttpClient })) };
}
