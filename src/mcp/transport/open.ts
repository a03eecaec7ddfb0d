/** Opens the transport that a spec names. */
import type { ConnectOptions, ServerSpec } from "../protocol/types.ts";
import { openStdio } from "./stdio.ts";
import { registerSecrets, type Transport, type TransportEvents, withFreePort } from "./transport.ts";

/** Starts or reaches a server, and sends it nothing yet. One that cannot be started is exit 3. */
export async function openTransport(
  given: ServerSpec,
  options: ConnectOptions,
  events: TransportEvents,
): Promise<Transport> {
  const spec = await withFreePort(given);
  registerSecrets(spec, options.host);
  if (spec.transport === "stdio") return await openStdio(spec, options, events);
  const { openHttp } = await import("./http/open.ts");
  return await openHttp(spec, options, events);
}
