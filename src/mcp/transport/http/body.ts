/** Reads a response's body, within a limit. */
import { MIB } from "../../../base/files.ts";

/** A whole body, or `undefined` for one over `limit` bytes. The limit must be a MiB at least. */
export async function bodyText(response: Response, limit: number): Promise<string | undefined> {
  // A body whose size is known needs no stream, which costs as much as the rest of the request.
  const { headers } = response;
  if (
    parseInt(headers.get("content-length") ?? "") <= MIB && !headers.has("content-encoding") &&
    !headers.has("transfer-encoding")
  ) return await response.text();
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    if ((size += chunk.length) > limit) return undefined;
    chunks.push(chunk);
  }
  return new TextDecoder().decode(chunks.length === 1 ? chunks[0] : Buffer.concat(chunks.splice(0)));
}
