import { MIB } from "../../../base/files.ts";

/** How much of a body a failure shows. */
export const BODY_EXCERPT = { maxLength: 400, oneLine: true };

export function mediaType(response: Response): string {
  const type = response.headers.get("content-type") ?? "";
  return type === "application/json" ? type : type.split(";")[0].trim().toLowerCase();
}

/** Headers by their names in lower case. The values of one that is repeated are joined with commas. */
export function headerMap(headers: Headers): Record<string, string> {
  return Object.fromEntries([...headers.keys()].map((name) => [name, headers.get(name)!]));
}

/** A whole body, or `undefined` for one over `limit` bytes. The limit must be a MiB at least. */
export function bodyText(response: Response, limit: number): Promise<string | undefined> {
  const { headers } = response;
  const isEncoded = headers.has("content-encoding") || headers.has("transfer-encoding");
  // A body of known size needs no stream, which costs as much as the rest of the request.
  const isSmall = !isEncoded && parseInt(headers.get("content-length") ?? "") <= MIB;
  return isSmall ? response.text() : streamedText(response, limit);
}

async function streamedText(response: Response, limit: number): Promise<string | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > limit) return undefined;
    chunks.push(chunk);
  }
  // Emptying the list lets the chunks be freed while a large body is decoded.
  return new TextDecoder().decode(Buffer.concat(chunks.splice(0)));
}
