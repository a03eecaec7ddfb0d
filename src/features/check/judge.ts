/** Runs one check, and says how it went. */
import { type Failure, failuresOf, type Note, OcarinaError } from "../../base/errors.ts";
import { truncate } from "../../base/text.ts";
import { type Check, levelOf, type Observation } from "./check.ts";
import { Broken } from "./exchange.ts";
import { linkOf } from "./links.ts";
import { declares, type Probe } from "./probe.ts";

const MOST_FINDINGS = 20, MOST_WITH_FRAMES = 3, MOST_FRAMES = 24, FRAME_LENGTH = 4000;
const TRANSPORTS = { stdio: "stdio", http: "Streamable HTTP", sse: "HTTP+SSE" };

/** How a check went. */
export interface Judgement {
  status: "pass" | "fail" | "warn" | "not_applicable";
  message: string;
  failures: Failure[];
  /** All that the server did wrong or may have, which is what a baseline can excuse. */
  findings: string[];
  /** Whether the check could not finish, as where the server hung or died. */
  brokeDown?: boolean;
  /** The frames that show it, masked. */
  frames: string[];
}

/** Why a check is not for this revision or transport, if it is not. */
export function elsewhere({ from, until, over }: Check, { revision, transport }: Probe): string | undefined {
  if (from && revision < from) return `the rule came with ${from}`;
  if (until && revision > until) return `the rule ended with ${until}`;
  if (over && !over.includes(transport)) return `the rule is not for ${TRANSPORTS[transport]}`;
}

function notApplicable(message: string): Judgement {
  return { status: "not_applicable", message, failures: [], findings: [], frames: [] };
}

/** The frames of some observations, masked and then cut. */
function framesOf(observations: readonly Observation[], { options: { host } }: Probe): string[] {
  const all = [...new Set(observations.map(({ evidence }) => evidence))].flatMap(({ frames }) => frames);
  const half = MOST_FRAMES / 2, gap = `… ${all.length - MOST_FRAMES} more frames`;
  const shown = all.length > MOST_FRAMES ? [...all.slice(0, half), gap, ...all.slice(-half)] : all;
  return shown.map((frame) => truncate(host.redactor.mask(frame, true), FRAME_LENGTH));
}

function found(check: Check, probe: Probe, findings: Observation[], fails: boolean, more: Note[] = []): Judgement {
  const groups = Map.groupBy(findings, ({ fault, doubt }) => fault ?? doubt!);
  const texts = [...groups].slice(0, MOST_FINDINGS).map(([text, { length }]) =>
    length > 1 ? `${text} (${length} times)` : text
  );
  if (groups.size > MOST_FINDINGS) texts.push(`and ${groups.size - MOST_FINDINGS} more`);
  const examples = groups.size > 1 ? [...groups.values()].map(([first]) => first) : findings;
  const frames = framesOf(examples.slice(0, MOST_WITH_FRAMES), probe);
  const notes = [{ label: "frames", text: frames.join("\n") }, ...more];
  const unsure = findings.some(({ fault }) => fault) ? "" : "This may be no fault: judge by the frames.\n";
  const hint = `${unsure}${levelOf(check, probe.revision)}: ${check.rule}\n${linkOf(check, probe.revision)}`;
  const failures: Failure[] = [{ code: "failed", exit: 1, message: texts.join("\n"), notes, hint }];
  return { status: fails ? "fail" : "warn", message: texts.join("; "), failures, findings: [...groups.keys()], frames };
}

/** Runs a check. `charged` holds each breakdown that has cost a check already, with that check's id. */
export async function judge(check: Check, probe: Probe, charged: Map<unknown, string>): Promise<Judgement> {
  const away = elsewhere(check, probe);
  if (away) return notApplicable(away);
  if (check.needs && !declares(probe, check.needs)) return notApplicable(`the server does not declare ${check.needs}`);
  let observations: Observation[];
  try {
    observations = await check.run(probe);
  } catch (error) {
    probe.options.host.signal.throwIfAborted();
    if (charged.has(error)) return notApplicable(`not tried: see ${charged.get(error)}`);
    charged.set(error, check.id);
    if (error instanceof Broken) {
      const observation = { evidence: error.evidence, fault: error.message };
      return { ...found(check, probe, [observation], true, error.notes), brokeDown: true };
    }
    const [first] = failuresOf(error),
      message = `${error instanceof OcarinaError ? "not tried: " : ""}${first.message}`;
    // Exit 1 is for what the server did wrong, and only that may be in a baseline.
    const failures: Failure[] = [{ ...first, message, exit: first.exit === 2 ? 2 : 3 }];
    return { status: "fail", message, failures, findings: [], frames: [] };
  }
  if (observations.length === 0) return notApplicable(check.without ?? "there was nothing to look at");
  const faults = observations.filter(({ fault }) => fault), doubts = observations.filter(({ doubt }) => doubt);
  if (faults.length + doubts.length > 0) {
    return found(check, probe, [...faults, ...doubts], faults.length > 0 && levelOf(check, probe.revision) === "MUST");
  }
  const frames = framesOf(observations.slice(0, 2), probe);
  return { status: "pass", message: check.rule, failures: [], findings: [], frames };
}
