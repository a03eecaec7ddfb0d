/**
 * Bun queues `fetch` calls beyond 256, and a stream that stays open keeps its place for good: enough sessions would
 * leave none for their requests. So streams beyond a share of those places go through `node:http`, which has no limit.
 */
import type { Env } from "../../../process/host.ts";

const MOST_THROUGH_FETCH = 64;

/** The streams that have a place, by the signal that ends each. */
const placed = new Set<AbortSignal>();

/** Whether the stream that this signal ends may use `fetch`. If so it has a place until then. */
export function hasPlace(signal: AbortSignal): boolean {
  if (placed.has(signal) || signal.aborted || !("Bun" in globalThis)) return true;
  if (placed.size >= MOST_THROUGH_FETCH) return false;
  signal.addEventListener("abort", () => placed.delete(signal));
  return placed.add(signal).has(signal);
}

/** A GET without `fetch`, through the proxy that `proxyEnv` names. It follows no redirect. */
export async function plainGet(
  url: string,
  headers: Record<string, string>,
  signal: AbortSignal,
  proxyEnv: Env,
): Promise<Response> {
  const { Agent, get } = await (url.startsWith("https:") ? import("node:https") : import("node:http"));
  const { Readable } = await import("node:stream");
  return await new Promise((resolve, reject) => {
    get(url, { headers, signal, agent: new Agent({ proxyEnv }) }, (response) => {
      try {
        const { statusCode: status, statusMessage: statusText } = response;
        const pairs = Object.entries(response.headers).map(([name, value]): [string, string] => [name, String(value)]);
        const made = new Response(Readable.toWeb(response) as ReadableStream, { status, statusText, headers: pairs });
        resolve(Object.defineProperty(made, "url", { value: url }));
      } catch (error) {
        response.destroy();
        reject(error);
      }
    }).on("error", reject);
  });
}
