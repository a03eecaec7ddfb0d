/** A wire over stdio or HTTP+SSE, where all replies share one channel and only their ids pair them. */
import type { OcarinaError } from "../../base/errors.ts";
import { type Json, textOf } from "../../base/json.ts";
import { META } from "../../mcp/protocol/messages.ts";
import { openTransport } from "../../mcp/transport/transport.ts";
import type { ConnectOptions, ServerSpec } from "../../mcp/protocol/types.ts";
import { unlessAborted } from "../../base/waiting.ts";
import { answerTo, type Exchange, isReply, metaOf, paramsOf, receive, type Transcript } from "./exchange.ts";
import { floodGuard } from "./flood.ts";
import type { Sending, Wire } from "./wire.ts";

interface Waiter extends PromiseWithResolvers<void> {
  exchange: Exchange;
  until: Sending["until"];
}

/** Starts or reaches a server. */
export async function openChannel(spec: ServerSpec, options: ConnectOptions, transcript: Transcript): Promise<Wire> {
  // Ids pair by their text, so that one which comes back as another type is seen, and not waited for.
  const waiting = new Map<string, Waiter>();
  const subscriptions = new Map<string, Exchange>(), flooded = floodGuard();
  let gone: OcarinaError | undefined;

  function closed(error: OcarinaError): void {
    gone = error;
    for (const waiter of waiting.values()) waiter.reject(error);
  }

  function exchangeOf(message: Json | undefined): Exchange | undefined {
    if (!isReply(message)) return [...waiting.values()].at(-1)?.exchange;
    const key = textOf(message.id ?? null);
    return waiting.get(key)?.exchange ?? subscriptions.get(key);
  }

  const transport = await openTransport(spec, options, {
    frame(text, value): void {
      const flood = gone ?? flooded(text, value);
      if (flood) return closed(flood);
      for (const { value: message, during } of receive(transcript, text, value, exchangeOf)) {
        const answer = answerTo(message);
        if (answer) transport.send(JSON.stringify(answer));
        const waiter = during && waiting.get(String(during.message.id));
        if (waiter && (during.reply || waiter.until?.(during))) waiter.resolve();
      }
    },
    lost: (message, error) => waiting.get(String(message.id))?.reject(error),
    closed,
  });

  return {
    get alive(): boolean {
      return !gone;
    },
    async send(exchange, { body, until }, signal): Promise<void> {
      const { message } = exchange, frame = body ?? JSON.stringify(message), key = String(message.id);
      exchange.frames.push(`> ${frame}`);
      if (gone) throw gone;
      if (message.id === undefined) return transport.send(frame, message);
      const waiter = { ...Promise.withResolvers<void>(), exchange, until };
      waiting.set(key, waiter);
      transport.send(frame, message);
      await unlessAborted(waiter.promise, signal).finally(() => waiting.delete(key));
      if (exchange.reply) return;
      // A reply may cross our cancelling, and is then no stray one.
      subscriptions.set(key, exchange);
      const revision = metaOf(paramsOf(message))[META + "protocolVersion"];
      const params = { requestId: message.id, _meta: { [META + "protocolVersion"]: revision } };
      transport.send(JSON.stringify({ jsonrpc: "2.0", method: "notifications/cancelled", params }));
    },
    notes: transport.notes,
    close: transport.close,
  };
}
