/** Connects the users, generates the load, and collects the figures. */
import { formatDuration } from "../../base/duration.ts";
import { createFailure, EXIT, type Failure, OcarinaError, runError } from "../../base/errors.ts";
import { causeOf } from "../../base/failure_codes.ts";
import { sum } from "../../base/sum.ts";
import { plural } from "../../base/text.ts";
import { openServices } from "../../engine/services.ts";
import { TmpDir } from "../../engine/tmp_dir.ts";
import { allSteps } from "../../language/analyze/walk.ts";
import { abortFailure, type Host } from "../../process/host.ts";
import type { Connections } from "./connections.ts";
import { countErrors, Figures, labelOf, type Measurement, rateText, timeText } from "./figures.ts";
import { Histogram } from "./histogram.ts";
import { backToBack, onSchedule } from "./pace.ts";
import { globalIndex, type Profile, shareOf } from "./profile.ts";
import { Silences } from "./silences.ts";
import { connectUsers, User, type UserContext } from "./user.ts";

/** With a rate and no number of users, this many iterations may run at once on the one connection. */
const MAX_OVERLAPPING = 250;
const MIN_GRACE_MS = 3000;
const PROGRESS_INTERVAL_MS = 250;
/** The live line shows the rate and the latency over this much of the recent past. */
const PROGRESS_WINDOW_MS = 2000;
/** A later start gets a remark. */
const MAX_START_LAG_MS = 1000;

export interface MeasureOptions extends Pick<UserContext, "host" | "plan" | "policy" | "variables"> {
  profile: Profile;
  connections: Pick<Connections, "open" | "isolated" | "close" | "stdioServers" | "onCrash">;
  /** The CPU time that this process has used so far. */
  cpuMs(): number;
  onProgress(done: number, total: number, text: string): void;
}

type ActiveLoad = MeasureOptions & { users: User[]; figures: Figures; stop: AbortController };

/** Returns a remark if the start time is long past. */
async function waitForStart({ host, profile: { startAt }, onProgress }: MeasureOptions): Promise<string[]> {
  const { clock, signal } = host;
  if (startAt === undefined) return [];
  const waitMs = startAt - clock.now();
  for (let leftMs = waitMs; leftMs > 0 && !signal.aborted; leftMs = startAt - clock.now()) {
    onProgress(waitMs - leftMs, waitMs, `starting in ${formatDuration(Math.ceil(leftMs / 1000) * 1000)}`);
    await clock.sleep(Math.min(leftMs, 1000), signal);
  }
  return -waitMs > MAX_START_LAG_MS ? [`began ${formatDuration(-waitMs)} after --start-at`] : [];
}

function progressOf(profile: Profile, figures: Figures, now: number): [done: number, total: number, text: string] {
  const elapsedMs = now - figures.startedAt;
  if (elapsedMs < 0) return [elapsedMs + profile.warmupMs, profile.warmupMs, "warming up"];
  const { slices, widthMs } = figures.timeline;
  const firstRecent = Math.floor(Math.max(0, elapsedMs - PROGRESS_WINDOW_MS) / widthMs);
  const recent = slices.slice(firstRecent);
  const p95 = recent.reduce((total, slice) => total.add(slice.latency.toJSON()), new Histogram()).percentile(95);
  const rate = rateText(1000 * sum(recent, (slice) => slice.calls) / Math.max(1, elapsedMs - firstRecent * widthMs));
  const calls = plural(sum(slices, (slice) => slice.calls), "call");
  const errors = plural(sum(slices, (slice) => slice.errors), "error");
  const text = `${Math.floor(elapsedMs / 1000)}s  ${calls}  ${rate}  p95 ${timeText(p95)}  ${errors}`;
  if (profile.iterations) return [figures.iterations, shareOf(profile.iterations, profile.shard), text];
  return [elapsedMs, profile.durationMs, text];
}

/** Reports progress until the run stops. Returns the median delay of its own timer. */
async function monitor({ host: { clock }, profile, figures, stop, onProgress }: ActiveLoad): Promise<number> {
  const lag = new Histogram();
  while (true) {
    onProgress(...progressOf(profile, figures, clock.now()));
    const due = clock.now() + PROGRESS_INTERVAL_MS;
    await clock.sleep(PROGRESS_INTERVAL_MS, stop.signal);
    if (stop.signal.aborted) return lag.percentile(50) ?? 0;
    lag.record(Math.max(0, clock.now() - due));
  }
}

async function generateLoad(load: ActiveLoad): Promise<void> {
  const { host: { clock }, profile, users, figures, stop, cpuMs } = load;
  const pace = { profile, users, figures, clock, signal: stop.signal, origin: clock.now() };
  figures.startedAt = pace.origin + profile.warmupMs;
  const cpuAtStart = profile.warmupMs > 0 ? clock.sleep(profile.warmupMs, stop.signal).then(cpuMs) : cpuMs();
  const lagMs = monitor(load);
  const running = profile.rate ? onSchedule(pace, profile.rate) : backToBack(pace);

  // Running iterations get their grace period, and are then cancelled.
  const ended = new AbortController();
  running.allEnded.then(() => ended.abort());
  await running.allBegun;
  const graceMs = profile.graceMs ?? Math.max(MIN_GRACE_MS, 2 * (figures.iteration.percentile(100) ?? 0));
  await clock.sleep(graceMs, ended.signal);
  const message = `no reply had come ${formatDuration(graceMs)} after the end of the run`;
  stop.abort(runError(message, { code: "unfinished", hint: "if the rondo is that slow, raise --grace or --duration" }));
  await running.allEnded;

  figures.durationMs = Math.max(0, clock.now() - figures.startedAt);
  figures.cpu = figures.durationMs > 0 ? (cpuMs() - await cpuAtStart) / figures.durationMs : 0;
  figures.lagMs = await lagMs;
}

/** Counts a crash that failed no call. One in the warm-up is only a warning. */
function countCrash(failure: Failure, figures: Figures, host: Host): void {
  const elapsedMs = host.clock.now() - figures.startedAt;
  if (elapsedMs < 0) return host.warn(`${failure.message} in the warm-up`);
  countErrors(figures.crashes, causeOf(failure)!, 1, failure);
  const isRunning = figures.startedAt > 0 && figures.durationMs === 0;
  if (isRunning) figures.timeline.at(elapsedMs).errors++;
}

/** Throws if the users cannot connect. Whatever fails after that is in the figures. */
export async function measure(options: MeasureOptions): Promise<Measurement> {
  const { host, plan, policy, variables, profile, connections, onProgress } = options;
  const steps = allSteps(plan);
  const figures = new Figures(steps.map(labelOf));
  const stepFigures = new Map(steps.map((step, index) => [step, figures.steps[index]]));
  const stop = new AbortController();
  const stopReasons: Failure[] = [];
  function abortRun(failures: readonly Failure[]): void {
    if (stopReasons.length === 0) stopReasons.push(...failures);
    stop.abort(runError("the run was stopped", { code: "cancelled" }));
  }
  const silences = new Silences(figures, connections.stdioServers);
  const openSessions = () => connections.isolated();
  // Figures from after the death of a service would measure nothing but its absence.
  const services = openServices(plan, { host, safe: policy.safe, onDeath: (failure) => abortRun([failure]) });
  const context: UserContext = {
    openSessions,
    openServices: () => openServices(plan, { host, safe: policy.safe }),
    host,
    plan,
    policy,
    variables,
    figures,
    stepFigures,
    silences,
    abortRun,
    hasRunStep: false,
  };
  connections.onCrash = (failure) => countCrash(failure, figures, host);
  figures.users = profile.users ? shareOf(profile.users, profile.shard) : 1;
  const tmpDirs = Array.from({ length: figures.users }, () => new TmpDir(host.env));
  const users = tmpDirs.map(({ path }) => new User(context, connections.open(figures.connecting), path));
  const interrupt = (): void => stop.abort(host.signal.reason);
  host.signal.addEventListener("abort", interrupt);
  stop.signal.addEventListener("abort", () => users.forEach((user) => user.controller.abort(stop.signal.reason)));
  try {
    const firstInputs = { variables: variables(globalIndex(0, profile.shard)), tmpDir: tmpDirs[0].path };
    context.servicePorts = await services?.start(firstInputs, host.signal);
    const connecting = `connecting ${plural(users.length, "user")}`;
    let connected = 0;
    onProgress(connected, users.length, connecting);
    await connectUsers(users, globalIndex(0, profile.shard), () => onProgress(++connected, users.length, connecting));
    const remarks = await waitForStart(options);
    host.signal.throwIfAborted();
    if (stopReasons.length > 0) throw new OcarinaError(stopReasons);
    // A server's question does not say which call it belongs to, so scripted answers need one iteration at a time.
    const answersQuestions = plan.capabilities.elicitation || plan.capabilities.sampling;
    // A `restart` would end the connection under the other iterations.
    const restarts = steps.some(({ action }) => action.kind === "restart");
    // A wait would take the notifications that they caused.
    if (profile.rate && !profile.users && !answersQuestions && !restarts && !plan.hasWaits) {
      while (users.length < MAX_OVERLAPPING) users.push(new User(context, users[0].sessions, users[0].tmpDir));
    }
    await generateLoad({ ...options, users, figures, stop });
    if (host.signal.aborted) stopReasons.push(abortFailure(host.signal));
    if (plan.suite && !context.hasRunStep && stopReasons.length === 0) {
      stopReasons.push(createFailure(EXIT.failed, "no test ran, so only hooks were measured", { code: "nothing_ran" }));
    }
    return { figures, remarks, stopReasons, silences: silences.failures() };
  } finally {
    host.signal.removeEventListener("abort", interrupt);
    await connections.close();
    await services?.stop();
    for (const tmpDir of tmpDirs) tmpDir.remove();
  }
}
