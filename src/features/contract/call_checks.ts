/** Checks one call against what its server offers. */
import { createFailure, EXIT, type FailureDetails } from "../../base/errors.ts";
import { type Json, sortedJson } from "../../base/json.ts";
import { didYouMean } from "../../base/suggest.ts";
import type { NamedTarget } from "../../language/calls/call_type.ts";
import { constantOf } from "../../language/expr/template.ts";
import type { Call } from "../../language/plan.ts";
import { typingBySchema } from "../../language/v1/text_view.ts";
import { findTypo, type Typo } from "../../language/v1/typos.ts";
import { type Catalog, LISTS } from "../../mcp/client/catalog.ts";
import type { ListKind } from "../../mcp/protocol/types.ts";
import { promptSchema } from "../../schema/prompt.ts";
import { viewOf } from "../../schema/view.ts";
import { checkArguments, type UnknownValue } from "./argument_checks.ts";
import { itemOf, listOf, untypedArguments } from "./call_items.ts";
import type { PlannedCall } from "./calls.ts";
import type { Findings } from "./findings.ts";
import { toJson } from "./partial_value.ts";

/** Finding the nearest name takes a pass over the whole list, so only the first findings get a hint. */
const MAX_HINTS = 100;

const LEVELS = { invalid: "error", unknown_argument: "suspicious", unusable_schema: "warning" } as const;

/** Checks the calls to one server. */
export class CallChecker {
  /** How many arguments went unchecked because only a run can know them. */
  unknownArguments = 0;

  constructor(private readonly catalog: Catalog, private readonly findings: Findings) {}

  /** Checks that a call's target exists, and that its arguments are valid. */
  async check(call: PlannedCall): Promise<void> {
    const { target, name, expectsError } = call;
    const kind = listOf(call);
    if (!kind || !("name" in target)) return;
    const isListed = itemOf(call, this.catalog) !== undefined;
    const { span } = target.name;
    if (name === undefined) {
      const message = `this call is not checked: only a run can tell which ${LISTS[kind].noun} it names`;
      if (!isListed && !call.dormant) this.#add("warning", message, { span });
      return;
    }
    const typo = expectsError ? this.#findTypo(call) : undefined;
    if (typo) return this.#add("suspicious", typo.message, { span, hint: `did you mean "${typo.intended}"?` });
    if (!isListed) return this.#reportUnlisted(call, kind, { span });
    if (expectsError) return;
    if (target.kind === "tool" || target.kind === "prompt") return await this.#checkArguments(call, target);
    if (target.kind !== "complete" || target.of !== "prompt") return;
    const argument = constantOf(target.argument);
    const { propertyNames } = viewOf(this.#schemaOf("prompt", name));
    if (argument === undefined || propertyNames.includes(argument)) return;
    const hint = didYouMean(argument, propertyNames, "arguments");
    this.#add("error", `the prompt "${name}" has no argument "${argument}"`, { span: target.argument.span, hint });
  }

  #add(level: Parameters<Findings["add"]>[0], message: string, details: FailureDetails): void {
    this.findings.add(level, createFailure(EXIT.failed, message, details));
  }

  #schemaOf(kind: "tool" | "prompt", name: string): Json | undefined {
    const definition = this.catalog[`${kind}s`].get(name)!;
    return kind === "tool" ? definition.inputSchema : promptSchema(definition.arguments);
  }

  /** A step that looks at the text of the error that it expects is trusted to name what it means. */
  #findTypo(call: PlannedCall): Typo | undefined {
    const { kind } = call.target;
    const { expect, baseline } = call.step.action as Call;
    const readsError = expect?.checks.some(({ type }) => type.subject === "output") || expect?.error?.contains.length;
    if (baseline || readsError || (kind !== "tool" && kind !== "prompt")) return undefined;
    const written = { kind, name: call.name!, args: Object.keys(untypedArguments(call)) };
    return findTypo(written, [...this.catalog[`${kind}s`].keys()], (name) => viewOf(this.#schemaOf(kind, name)));
  }

  #reportUnlisted({ name, server, expectsError }: PlannedCall, kind: ListKind, { span }: FailureDetails): void {
    const { catalog, findings: { errors, warnings } } = this;
    const isResource = kind === "resources" || kind === "resource_templates";
    // A server may serve resources that it does not list, and a step may mean to ask for what is not there.
    if (isResource && expectsError) return;
    const { noun } = LISTS[kind];
    const names = isResource
      ? [...catalog.resources.keys(), ...catalog.resource_templates.keys()]
      : catalog[kind].keys();
    const hint = errors.length + warnings.length < MAX_HINTS ? didYouMean(name!, names, `${noun}s`) : undefined;
    const subject = server === "default" ? "the server" : `the server "${server}"`;
    const message = `${subject} ${isResource ? "lists" : "has"} no ${noun} "${name}"`;
    this.#add(isResource || expectsError ? "warning" : "error", message, { span, hint });
  }

  async #checkArguments(call: PlannedCall, target: NamedTarget<"tool" | "prompt">): Promise<void> {
    const schema = this.#schemaOf(target.kind, call.name!);
    const unknown: UnknownValue[] = [];
    const args = call.args ? toJson(call.args, typingBySchema(schema), unknown) : {};
    if (!call.dormant) this.unknownArguments += unknown.length;
    for (const { kind, argument, message, hint, actual } of await checkArguments(schema, args, unknown)) {
      const span = target.argSpans?.find(({ name }) => name === argument) ?? call.step.span;
      const details = { span, hint, actual: actual === undefined ? undefined : sortedJson(actual) };
      this.#add(LEVELS[kind], `${target.kind} "${call.name}": ${message}`, details);
    }
  }
}
