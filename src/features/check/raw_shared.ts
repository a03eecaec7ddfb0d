/** A raw transport over stdio or HTTP+SSE, where all replies share one channel. */
import { unlessAborted } from "../../base/waiting.ts";
import { META_PREFIX, STATELESS } from "../../mcp/protocol/messages.ts";
import type { ConnectOptions, ServerSpec } from "../../mcp/protocol/types.ts";
import { openTransport } from "../../mcp/transport/open.ts";
import type { RawTransport } from "./exchange.ts";
import type { Receiver } from "./receiver.ts";

export async function openShared(spec: ServerSpec, options: ConnectOptions, receiver: Receiver): Promise<RawTransport> {
  const { requests } = receiver.inbox;
  let closeReason: unknown;

  function closed(error: unknown): void {
    closeReason ??= error;
    for (const { waiter } of requests.all()) waiter.reject(closeReason);
  }

  const transport = await openTransport(spec, options, {
    frame(text, value): void {
      if (closeReason) return;
      try {
        for (const answer of receiver.receive(text, value)) transport.send(answer);
      } catch (error) {
        closed(error);
      }
    },
    lost: (message, error) => requests.get(message.id)?.waiter.reject(error),
    closed,
  });

  return {
    get isAlive(): boolean {
      return !closeReason;
    },
    async send(exchange, signal): Promise<void> {
      const frame = exchange.options.body ?? JSON.stringify(exchange.message);
      exchange.frames.push(`> ${frame}`);
      if (closeReason) throw closeReason;
      if (exchange.id === null) return transport.send(frame, exchange.message);
      requests.add(exchange);
      transport.send(frame, exchange.message);
      await unlessAborted(exchange.waiter.promise, signal);
      if (exchange.reply) return requests.delete(exchange);
      // Only a subscription ends without a reply. It stays open, because a reply may cross our cancellation.
      const params = { requestId: exchange.id, _meta: { [META_PREFIX + "protocolVersion"]: STATELESS } };
      transport.send(JSON.stringify({ jsonrpc: "2.0", method: "notifications/cancelled", params }));
    },
    notes: transport.notes,
    close: transport.close,
  };
}
