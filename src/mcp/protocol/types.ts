/** What the rest of Ocarina sees of a server. A `Session` hides the revision and the transport. */
import type { Failure } from "../../base/errors.ts";
import type { Host } from "../../process/host.ts";
import type { Json, JsonObject } from "../../base/json.ts";
import type { Child, Program } from "../../process/child.ts";
import type { NamedSecret } from "../../secrets/command_words.ts";
import type { MessageLog } from "./message_log.ts";

/** The protocol revisions, oldest first. The last is stateless; the others begin with `initialize`. */
export const REVISIONS = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"] as const;

export type Revision = typeof REVISIONS[number];

/** Stands for `{{free_port}}` in the strings of a spec. Connecting puts one free loopback port in its place. */
export const FREE_PORT = "\0free_port\0";

/** A rondo's `auth` block. */
export interface AuthSpec {
  clientId?: string;
  clientSecret?: string;
  /** A PEM private key, for `private_key_jwt`. */
  privateKey?: string;
  algorithm?: string;
  clientMetadataUrl?: string;
  scope?: string;
  issuer?: string;
  /** The `resource` to ask tokens for, in place of the server's name for itself. `false` sends none. */
  resource?: string | false;
  interactive?: boolean;
}

interface CommonSpec {
  name: string;
  protocol?: Revision;
  /** The client extensions to declare, with their settings. */
  extensions?: JsonObject;
  /** 60 seconds by default. */
  startupTimeoutMs?: number;
  /** Secrets that a config put into the spec, where no name gives them away. */
  secrets?: NamedSecret[];
}

/** A server that we start and talk to over its stdin and stdout. */
export interface StdioSpec extends CommonSpec, Program {
  transport: "stdio";
}

/** A server at a URL. `http` falls back to HTTP+SSE as the specification describes. */
export interface HttpSpec extends CommonSpec {
  transport: "http" | "sse";
  url: string;
  headers?: Record<string, string>;
  auth?: AuthSpec;
  /** Started first, and stopped with the session. */
  start?: Program;
  /** Where several servers share `start`: the name of the one that has it in its block. */
  startedBy?: string;
  /** No stored login is sent, and none is asked for. */
  withoutLogin?: boolean;
}

/** A server with every template expanded: plain data, so that its JSON can key a pool. */
export type ServerSpec = StdioSpec | HttpSpec;

/** The client capabilities to declare beside `roots`, which always is. */
export type Capabilities = { elicitation?: boolean; sampling?: boolean };

/** What a session on a shared `start` program lets that program know, and hears of it. */
export interface StartListener {
  stderr?(bytes: Uint8Array): void;
  /** Whether a request is waiting for its reply. */
  isWaiting?(): boolean;
}

/** One session's hold on a shared `start` program. The program goes on after `leave`. */
export type SharedStart = Pick<Child, "exited" | "stderrTail"> & { port: string; leave(): void };

export interface StartSharing {
  /** Starts the spec's program, unless it is running. */
  join(spec: HttpSpec, listener: StartListener, signal?: AbortSignal): Promise<SharedStart>;
}

/** For a caller that looks at HTTP itself. Other transports ignore it. */
export interface HttpOptions {
  /** An error status is thrown as it is: it starts no login and no new session, whatever its body says. */
  expectsRefusal?: boolean;
  /** Sees the status and the headers of the response to each POST. */
  onResponse?(response: Pick<Response, "status" | "headers">): void;
  /** Up to 2025-11-25, the response to a request that is cancelled is still read until this aborts. */
  hearsUntil?: AbortSignal;
}

/** By URI, the subscriptions that were made on a server and not unsubscribed, each with the handshake that it came after. */
export type SubscriptionRecord = Map<string, { discovery: Discovery; endedByRestart?: boolean }>;

export interface ConnectOptions {
  host: Host;
  /** Shared by a session and those that replace it, so that they know what was lost. */
  subscribed?: SubscriptionRecord;
  capabilities?: Capabilities;
  /** Sees each frame as it was on the wire, unmasked. */
  trace?(server: string, direction: "sent" | "received", frame: string): void;
  /** Hears of a server's process that failed while no call was running, which is otherwise a warning. */
  onCrash?(failure: Failure): void;
  /** The same for a process that fails only as the session closes, which may be no more than an untidy shutdown. */
  onFailedShutdown?(failure: Failure): void;
  /** Sees each line of the server's stderr, and each of its log messages, unmasked. */
  onLog?(server: string, line: string): void;
  /** Waits for a quick server's replies without sleeping. `load` does not: it reports its CPU time as its workload. */
  pollsForReplies?: boolean;
  /** Needed for a spec with `startedBy`. */
  sharedStarts?: StartSharing;
  /** For the handshake. */
  http?: HttpOptions;
  /** Gives up connecting. The default is the host's signal. */
  signal?: AbortSignal;
}

/** What a server said of itself on connecting. */
export interface Discovery {
  protocolVersion: Revision;
  serverInfo: JsonObject;
  capabilities: JsonObject;
  instructions?: string;
}

/** A notification or a question from the server. */
export type ServerMessage = { method: string; params: JsonObject };

export type RpcError = { code: number; message: string; data?: Json };

/** What we saw of the task that a call ran as. A status or message that comes twice in a row counts once. */
export type TaskHistory = { id: string; statuses: string[]; messages: string[] };

/** The answer to a request: exactly one of `result`, `error` and `cancelled`, and what came with it. */
export interface Reply {
  result?: JsonObject;
  error?: RpcError;
  /** Only under {@link RequestOptions.cancelAfterMs}. */
  cancelled?: boolean;
  /** Where the call ran as a task. `result` and `error` are then the task's final ones. */
  task?: TaskHistory;
  notifications: ServerMessage[];
  /** What the server asked, as requests or through `input_required`. */
  requests: ServerMessage[];
  /** What it wrote to stderr during the call. Only kept under {@link RequestOptions.observe}. */
  stderr: string;
  /** Those of its HTTP response, by their names in lower case. Only kept where a check reads them. */
  headers?: Record<string, string>;
}

/** A call's answers to one kind of question. It has `always` if it gives that to any number of them. */
export type Script = { always?: JsonObject };

export interface RequestOptions {
  /** 60 seconds by default. Then the request is cancelled as its revision says. */
  timeoutMs?: number;
  /** Cancels the request. There is no default, so that clean-up steps can run after Ctrl-C. */
  signal?: AbortSignal;
  /**
   * Answers `elicitation/create`, `sampling/createMessage` or `roots/list` with a result. Where it gives `undefined`,
   * roots are empty, and any other question is refused and fails the request, which then shows it.
   */
  answer?(question: ServerMessage): JsonObject | undefined;
  /** Says what `answer` has for a question, and uses none of it up. It is asked where several calls may be meant. */
  scriptFor?(question: ServerMessage): Script | undefined;
  /** Whether the link of an elicitation in URL mode is opened before the next `answer` is given. */
  visitsLink?(): boolean;
  /**
   * For `tools/call`. By default a tool runs as a task where it has to, and the task is followed to its end. `ask` wants
   * a task, and fails where none comes. `raw` sends the request as it is, and gives the first reply, even if it is a task.
   */
  task?: "ask" | "raw";
  /** For `tools/call`: cancels the call or its task after this long, and fails where it ends first. */
  cancelAfterMs?: number;
  /** Asks for debug logs and progress, and keeps the stderr that comes with the reply. */
  observe?: boolean;
  /** Asks for progress alone. */
  progress?: boolean;
  /** Hears the token under which we ask for progress, before the request is sent. */
  onProgressToken?(token: Json): void;
  /** How much of `timeoutMs` earlier calls have used up, where several share it. */
  spentMs?: number;
  /** From 2026-07-28, asks for debug logs alone. Before, that is for the whole session: see `Subscriptions.listen`. */
  logs?: boolean;
  /** More entries for `params._meta`, such as `traceparent`. */
  meta?: JsonObject;
  http?: HttpOptions;
}

/** Tool definitions by name. */
export type Tools = ReadonlyMap<string, JsonObject>;

export interface ToolsOptions extends RequestOptions {
  /** Lists the tools again, whatever is cached. */
  fresh?: boolean;
  /** Accepts a list whose `ttlMs` has passed. Most servers send 0, so this saves a request for each use. */
  allowExpired?: boolean;
}

export type ListKind = "tools" | "prompts" | "resources" | "resource_templates";

/** Every page of a list, with the reply to each. */
export interface Listing {
  items: JsonObject[];
  /** Why the list may be cut short, such as pages that repeat. */
  incomplete?: string;
  /** The error that a page was answered with. `items` then has the pages before it. */
  error?: RpcError;
  replies: Reply[];
}

/** What a session has asked to be told between calls. The notifications themselves arrive in its log. */
export interface Subscriptions {
  /**
   * Asks for a resource's updates: with `resources/subscribe`, or from 2026-07-28 with a `subscriptions/listen` for this
   * URI alone. The result is then the params of the acknowledgment, and `declined` says that it leaves the URI out.
   */
  subscribe(uri: string, options?: RequestOptions): Promise<{ reply: Reply; declined?: boolean }>;
  /** Resolves once the updates that were on their way have had time to arrive. */
  unsubscribe(uri: string, options?: RequestOptions): Promise<Reply>;
  /** Opens the streams that these notifications travel on, unless they are open. A refusal shows in `whyDeaf`. */
  listen(methods: Iterable<string>, signal?: AbortSignal): Promise<void>;
  /** Why this notification could not reach a live session now, if it could not. */
  whyDeaf(method: string, signal?: AbortSignal): Promise<string | undefined>;
  /** Why what a call or a task sends after its cancellation could not reach us, if it could not. */
  whyDeafToCancelled(isTask: boolean, signal?: AbortSignal): Promise<string | undefined>;
  /** Resolves when what the server has sent so far has arrived. Gives the reason if it cannot be reached. */
  catchUp(signal?: AbortSignal): Promise<string | undefined>;
  /** Whether `subscribe` was ever called, or a subscription of an earlier session was lost. */
  readonly hasSubscribed: boolean;
  /** Grows whenever the GET stream of Streamable HTTP may have lost messages. */
  readonly streamGaps: number;
}

/**
 * One connection, from its handshake until the server goes or `close` is called. A dead session stays dead, and
 * `Sessions` makes a new one. Where no reply comes, a method throws an `OcarinaError`: exit 1 for a timeout, a crash or
 * a broken reply, and exit 3 where the server cannot be reached or refuses our credentials. An aborted request throws
 * its signal's reason.
 */
export interface Session {
  readonly spec: ServerSpec;
  readonly discovery: Discovery;
  /** False once the server has gone, or the session is closed. */
  readonly alive: boolean;
  readonly log: MessageLog;
  /** Makes one call, with its `input_required` rounds. A request that was refused before it ran may be sent again. */
  request(method: string, params?: JsonObject, options?: RequestOptions): Promise<Reply>;
  /** Fetches every page of a list, whether or not the server declares the capability. */
  list(kind: ListKind, options?: RequestOptions): Promise<Listing>;
  /**
   * The tools by name. They are cached until the server says that they changed, or their `ttlMs` has passed.
   * It is the same map for as long as the list is unchanged. Throws where the tools cannot be listed.
   */
  tools(options?: ToolsOptions): Promise<Tools>;
  /** What `tools` would give, if that needs no request. It saves each call a wait. */
  cachedTools?(options: ToolsOptions): Tools | undefined;
  /** The same object each time. Its code loads at first use. */
  subscriptions(): Promise<Subscriptions>;
  /** Resolves when what the server sent beside its last reply, such as stderr, has had time to arrive. */
  settle(): Promise<void>;
  /** The last lines that the server wrote to stderr, masked. */
  stderrTail(): string;
  /**
   * Forgets what it cached, so that another user can have it. Says false where that user would inherit something: a
   * subscription, a log level, a task, or a request that got no reply.
   */
  prepareForReuse(): boolean;
  /** Ends the session and every process that was started for it. Never throws. */
  close(): Promise<void>;
}

/** Where a run gets its connections. Whoever made it closes them. */
export interface Sessions {
  /** A live session for a spec: the same one each time, until it dies. */
  get(spec: ServerSpec, capabilities: Capabilities, signal?: AbortSignal, http?: HttpOptions): Promise<Session>;
  /** Ends a spec's session on purpose, with the process that was started for it. The next `get` makes a new one. */
  end(spec: ServerSpec, capabilities: Capabilities): Promise<void>;
  /** Lets go of a dead session whose loss the caller makes up for, so that replacing it needs no warning. */
  forget?(session: Session): Promise<void>;
  /** Where a crash between calls is a failure: those that came since the last time that this was called, if any. */
  takeCrashes?(): Failure[] | undefined;
}
