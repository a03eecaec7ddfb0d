/** Every frame is kept for the checks, so a connection may bring only so many. */
import { type OcarinaError, runError } from "../../base/errors.ts";
import { MIB } from "../../base/files.ts";
import type { Json } from "../../base/json.ts";
import { isTooDeep, TOO_DEEP } from "../../mcp/protocol/messages.ts";

const MOST_FRAMES = 50_000, MOST_CHARACTERS = 512 * MIB;

/** The cause of the failure for a server that sends too much. */
export const FLOOD = "flood";

/** Counts one connection's frames. Gives a failure for each one that is over a limit. */
export function floodGuard(): (frame: string, value: Json | undefined) => OcarinaError | undefined {
  let frames = 0, characters = 0;
  return (frame, value) => {
    if (isTooDeep(frame, value)) return runError(`the server ${TOO_DEEP}`);
    if (++frames <= MOST_FRAMES && (characters += frame.length) <= MOST_CHARACTERS) return undefined;
    const limit = frames > MOST_FRAMES ? `${MOST_FRAMES} frames` : `${MOST_CHARACTERS / MIB} MiB`;
    return runError(`the server sent more than ${limit} on one connection`, { code: FLOOD });
  };
}
