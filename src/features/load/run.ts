/** One load run, from connecting to its figures. */
import { formatDuration } from "../../base/duration.ts";
import { type Failure, runError } from "../../base/errors.ts";
import { abortFailure } from "../../process/host.ts";
import { plural } from "../../base/text.ts";
import { TmpDir } from "../../engine/tmp_dir.ts";
import { connectUsers } from "./connect_users.ts";
import type { Connections } from "./connections.ts";
import { type Figures, noFigures } from "./figures.ts";
import { Histogram } from "./histogram.ts";
import { backToBack, onSchedule, type Running } from "./pace.ts";
import { dealt, type Profile, shareOf } from "./profile.ts";
import { progressOf } from "./progress.ts";
import { labelledSteps } from "./steps.ts";
import { type Stage, UNFINISHED, User } from "./user.ts";

/** Under a rate and without `--vus`, how many iterations may be under way on the one connection. */
const OVERLAPPING = 250;

const LEAST_GRACE_MS = 3000;
const PROGRESS_MS = 250;
const LATE_MS = 1000;

/** What a run needs. */
export interface Load extends Pick<Stage, "host" | "plan" | "policy" | "variables"> {
  profile: Profile;
  connections: Connections;
  /** The CPU time of this process so far. */
  cpuMs(): number;
  progress(done: number, total: number, text: string): void;
}

/** What a run found. `stops` says why it was cut short. */
export interface Measured {
  figures: Figures;
  stops: Failure[];
  remarks: string[];
}

/** Gives running iterations their grace, and then cancels them. */
async function finish({ over, done }: Running, load: Load, figures: Figures, stop: AbortController): Promise<void> {
  const ended = new AbortController();
  done.then(() => ended.abort());
  await over;
  const graceMs = load.profile.graceMs ?? Math.max(LEAST_GRACE_MS, 2 * (figures.iteration.percentile(100) ?? 0));
  await load.host.clock.sleep(graceMs, ended.signal);
  const message = `no reply had come ${formatDuration(graceMs)} after the end of the run`;
  stop.abort(runError(message, { code: UNFINISHED, hint: "if the rondo is that slow, raise --grace or --duration" }));
  await done;
}

async function waitForStart({ host: { clock, signal }, profile: { startAt }, progress }: Load): Promise<string[]> {
  if (startAt === undefined) return [];
  const waitMs = startAt - clock.now();
  for (let left = waitMs; left > 0 && !signal.aborted; left = startAt - clock.now()) {
    progress(waitMs - left, waitMs, `starting in ${formatDuration(Math.ceil(left / 1000) * 1000)}`);
    await clock.sleep(Math.min(left, 1000), signal);
  }
  return -waitMs > LATE_MS ? [`began ${formatDuration(-waitMs)} after --start-at`] : [];
}

/** Shows the progress until the run stops. Gives the median of how late it woke to do so. */
async function watch(
  { host: { clock }, profile, progress }: Load,
  figures: Figures,
  signal: AbortSignal,
): Promise<number> {
  const lag = new Histogram();
  while (true) {
    progress(...progressOf(profile, figures, clock.now()));
    const due = clock.now() + PROGRESS_MS;
    await clock.sleep(PROGRESS_MS, signal);
    if (signal.aborted) return lag.percentile(50) ?? 0;
    lag.record(Math.max(0, clock.now() - due));
  }
}

async function drive(load: Load, users: User[], figures: Figures, stop: AbortController): Promise<void> {
  const { host: { clock }, profile } = load, { signal } = stop;
  const pace = { profile, users, figures, clock, signal, origin: clock.now() };
  figures.startedAt = pace.origin + profile.warmupMs;
  let cpuBefore = load.cpuMs();
  if (profile.warmupMs > 0) clock.sleep(profile.warmupMs, signal).then(() => cpuBefore = load.cpuMs());
  const watched = watch(load, figures, signal);
  await finish(profile.rate ? onSchedule(pace, profile.rate) : backToBack(pace), load, figures, stop);
  figures.durationMs = Math.max(0, clock.now() - figures.startedAt);
  figures.cpu = figures.durationMs > 0 ? (load.cpuMs() - cpuBefore) / figures.durationMs : 0;
  figures.lagMs = await watched;
}

/** Runs a load. Throws where the users cannot connect; what fails after that is in the figures. */
export async function runLoad(load: Load): Promise<Measured> {
  const { host, plan, policy, variables, profile, connections } = load;
  const labels = labelledSteps(plan), figures = noFigures([...labels.values()]);
  const steps = new Map([...labels.keys()].map((step, index) => [step, figures.steps[index]]));
  const stop = new AbortController(), stops: Failure[] = [];
  const giveUp = (failures: readonly Failure[]): void => {
    if (stops.length === 0) stops.push(...failures);
    stop.abort();
  };
  const stage: Stage = { host, plan, policy, variables, figures, steps, giveUp };
  figures.users = profile.users ? shareOf(profile.users, profile.shard) : 1;
  const folders = Array.from({ length: figures.users }, () => new TmpDir(host.env));
  const users = folders.map(({ path }) => new User(stage, connections.open(figures.connecting), path));
  const interrupt = (): void => stop.abort(host.signal.reason);
  host.signal.addEventListener("abort", interrupt);
  stop.signal.addEventListener("abort", () => users.forEach(({ stopper }) => stopper.abort(stop.signal.reason)));
  try {
    const connected = (count: number): void =>
      load.progress(count, users.length, `connecting ${plural(users.length, "user")}`);
    connected(0);
    await connectUsers(users, stage, dealt(0, profile.shard), connected);
    const remarks = await waitForStart(load);
    host.signal.throwIfAborted();
    // A server's question names no call, so answers that are scripted need one iteration at a time.
    const overlaps = profile.rate && !profile.users && !plan.capabilities.elicitation && !plan.capabilities.sampling;
    while (overlaps && users.length < OVERLAPPING) users.push(new User(stage, users[0].sessions, users[0].tmpDir));
    await drive(load, users, figures, stop);
    return { figures, remarks, stops: host.signal.aborted ? [...stops, abortFailure(host.signal)] : stops };
  } finally {
    host.signal.removeEventListener("abort", interrupt);
    await connections.close();
    folders.forEach((folder) => folder.remove());
  }
}
