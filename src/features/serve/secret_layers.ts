/** Keeps the secrets that a call or a connection learns out of the process's redactor, which never forgets. */
import type { Host } from "../../process/host.ts";
import type { Json } from "../../base/json.ts";
import { type Leak, Redactor } from "../../secrets/redactor.ts";

/**
 * A redactor that learns for itself, and also masks what those below it know. Theirs go first: a caller's short secret
 * would otherwise break up a longer one of the server's, which then could not be found.
 */
export class Layer extends Redactor {
  constructor(readonly below: Redactor[]) {
    super();
  }

  override mask(text: string, shapes = false): string {
    return super.mask(this.below.reduce((masked, each) => each.mask(masked, shapes), text));
  }

  override maskJson(value: Json, shapes = false): Json {
    return super.maskJson(this.below.reduce((masked, each) => each.maskJson(masked, shapes), value));
  }

  override leaks(text: string): Leak[] {
    const all = [...super.leaks(text), ...this.below.flatMap((each) => each.leaks(text))];
    return [...new Map(all.map((leak) => [leak.what, leak])).values()];
  }
}

/** A host with a layer of its own. */
export type LayeredHost = Host & { redactor: Layer };

/** Puts a new layer over a host's redactor. */
export function withLayer(host: Host): LayeredHost {
  const redactor = new Layer([host.redactor]);
  return { ...host, redactor, warn: (message) => host.warn(redactor.mask(message)) };
}
