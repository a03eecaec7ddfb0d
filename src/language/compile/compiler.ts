/** Compiles the leaves of a file (templates, values, CEL, patterns), and notes which of them read variables. */
import { parseDuration } from "../../base/duration.ts";
import { createFailure, EXIT, type Failure, failuresOf, usageError } from "../../base/errors.ts";
import { isNumber, type Json, JSON_NUMBER } from "../../base/json.ts";
import { asInteger } from "../../base/json_compare.ts";
import { loadRegex, type Regex } from "../../base/regex.ts";
import type { Span } from "../../base/source.ts";
import type { Capabilities } from "../../mcp/protocol/types.ts";
import type { CompileCel } from "../expr/cel.ts";
import { constantTemplate, parseTemplate, type Strictness, type Template, type Version } from "../expr/template.ts";
import { textValue, type ValueTemplate } from "../expr/template_value.ts";
import type { Expression } from "../expression.ts";
import { type Origin, Value } from "../value.ts";
import { endsInBlockLineEnd, hasBackspaceEscape } from "../yaml/misreadings.ts";
import { type Entry, fieldOf, type Node, type Scalar, scalarText, scalarValue } from "../yaml/nodes.ts";
import { respellingWarnings } from "../yaml/respelled.ts";

/** The entries of one mapping, such as a step or its `expect`. */
export type Entries = ReadonlyMap<string, Entry>;

export type Pattern = { regex: Regex; span: Span };

/** Something that reads variables. */
export type Reader = Template | Expression;

/** How scalars are read: `argument` writes whole numbers as integers, `exact` keeps every digit, `text` gives strings. */
type ScalarMode = "argument" | "exact" | "text";

const NO_READERS: readonly Reader[] = [];

/** Only the place of a node or an entry. A plan that kept the node itself would keep the whole YAML tree in memory. */
export const spanOf = ({ source, start, end }: Span): Span => ({ source, start, end });

export const durationOf = (node: Node): number => parseDuration(scalarText(node));

/** What the files of one plan share. CEL and RE2 load slowly, so their work waits until it is known to be needed. */
export class Build {
  readonly problems: Failure[] = [];
  readonly warnings: Failure[] = [];
  readonly capabilities: Capabilities = {};
  hasWaits = false;
  readonly celJobs: ((compile: CompileCel) => void)[] = [];
  readonly regexJobs: ((compile: (source: string) => Regex) => void)[] = [];

  error(span: Span, message: string, hint?: string): undefined {
    this.problems.push(createFailure(EXIT.usage, message, { span, hint }));
  }

  warn(span: Span, message: string): void {
    this.warnings.push(createFailure(EXIT.failed, message, { span }));
  }

  /** For a value whose scalars keep YAML's types, with no schema to say that one was meant as text. */
  warnOfRespellings(node: Node): void {
    for (const warning of respellingWarnings(node)) this.warnings.push(warning);
  }

  warnOfBackspace(pattern: Node): void {
    if (!hasBackspaceEscape(pattern)) return;
    this.warn(pattern, "in double quotes, YAML reads \\b as a backspace; put this pattern in single quotes");
  }

  /** For a text that must not be found. With a line end that its author did not mean, it seldom is. */
  warnOfLineEnd(forbidden: Node): void {
    if (!endsInBlockLineEnd(forbidden)) return;
    this.warn(forbidden, "YAML adds a line end to this text, so it is found only before one; write |- or >-");
  }

  /** Runs `work`, and records what it throws as errors in the file at `span`. */
  catchErrors<T>(span: Span, work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      for (const failure of failuresOf(error, span)) this.problems.push({ ...failure, exit: EXIT.usage });
    }
  }

  /** Compiles the expressions and patterns that were put off. */
  async finish(): Promise<void> {
    if (this.celJobs.length > 0) {
      const { loadCel } = await import("../expr/cel/compile.ts");
      const compile = await loadCel();
      for (const job of this.celJobs) job(compile);
    }
    if (this.regexJobs.length > 0) {
      const compile = await loadRegex();
      for (const job of this.regexJobs) job(compile);
    }
  }
}

export class Compiler {
  readonly readers: Reader[] = [];
  readonly writes = new Set<string>();

  constructor(readonly build: Build, readonly version: Version = 1) {}

  /** The readers that were compiled since `readers` had this length. */
  readersSince(length: number): readonly Reader[] {
    return length === this.readers.length ? NO_READERS : this.readers.slice(length);
  }

  template(node: Node, strictness: Strictness = "usual"): Template {
    const text = scalarText(node);
    if (node.kind === "scalar" && node.raw) return constantTemplate(text, spanOf(node));
    return this.textTemplate(text, spanOf(node), strictness);
  }

  templateAt(node: Node, name: string): Template | undefined {
    const value = fieldOf(node, name);
    return value && this.template(value);
  }

  textTemplate(text: string, span: Span, strictness: Strictness): Template {
    if (!text.includes("{{")) return constantTemplate(text, span);
    const template = parseTemplate(text, span, strictness);
    this.readers.push(template);
    return template;
  }

  /** Any node as a value with templates. */
  value(node: Node, mode: ScalarMode, strictness: Strictness = "usual"): ValueTemplate {
    if (node.kind === "scalar") {
      const value = this.#scalar(node, mode);
      if (typeof value !== "string" || !value.includes("{{")) return { kind: "literal", value };
      return textValue(this.template(node, strictness));
    }
    if (node.kind === "list") {
      const items = node.items.map((item) => this.value(item, mode, strictness));
      const isConstant = items.every((item) => item.kind === "literal");
      return isConstant ? { kind: "literal", value: items.map((item) => item.value) } : { kind: "list", items };
    }
    const entries: [string, ValueTemplate][] = [];
    const literals: [string, Json][] = [];
    for (const [name, entry] of node.entries) {
      const item = this.value(entry.value, mode, strictness);
      entries.push([name, item]);
      if (item.kind === "literal") literals.push([name, item.value]);
    }
    if (literals.length < entries.length) return { kind: "map", entries };
    return { kind: "literal", value: Object.fromEntries(literals) };
  }

  #scalar(node: Scalar, mode: ScalarMode): Json {
    if (mode === "text") return scalarText(node);
    if (!node.plain) return node.text;
    const value = this.build.catchErrors(node, () => scalarValue(node)) ?? null;
    if (!isNumber(value)) return value;
    if (mode === "argument") return asInteger(String(value)) ?? value;
    // JSON cannot write 007 as a number, so inside a variable's list or map it is a string.
    return JSON_NUMBER.test(node.text) ? value : node.text;
  }

  /** The value of a variable. A scalar keeps both its type and its spelling. */
  variable(node: Node, origin: Origin): ValueTemplate {
    const template = this.value(node, node.kind === "scalar" ? "text" : "exact");
    if (template.kind !== "literal") return template;
    if (node.kind !== "scalar") return { kind: "data", value: Value.fromJson(template.value, origin) };
    // YAML's `.inf` and `.nan` are no JSON numbers, so they stay strings.
    const json = /^[-+]?\.[a-z]/i.test(node.text) ? node.text : scalarValue(node);
    return { kind: "data", value: Value.fromJson(json, origin, scalarText(node)) };
  }

  /** A scalar as CEL. `cel` is set once the build has finished without a problem. */
  expression(node: Node, place: Span = node): Expression {
    const expression = { span: spanOf(place) } as Expression;
    const source = scalarText(node);
    const valueSpan = spanOf(node);
    const braces = node.kind === "scalar" && !node.raw && /\{\{\s*([A-Za-z_][\w.-]*)\s*\}\}/.exec(source);
    this.readers.push(expression);
    const textVariables = this.version === 1;
    if (braces) {
      const hint = `write ${braces[1]} without braces or quotes${textVariables ? "; a variable is a string" : ""}`;
      this.build.error(valueSpan, `CEL takes a variable by its bare name, not as ${braces[0]}`, hint);
    } else {
      this.build.celJobs.push((compile) => {
        expression.cel = this.build.catchErrors(valueSpan, () => compile(source, { textVariables }))!;
      });
    }
    return expression;
  }

  /** A scalar as an RE2 pattern. `regex` is set once the build has finished without a problem. */
  pattern(node: Node, { place = node, needsGroup = false }: { place?: Span; needsGroup?: boolean } = {}): Pattern {
    const pattern = { span: spanOf(place) } as Pattern;
    const source = scalarText(node);
    const valueSpan = spanOf(node);
    this.build.warnOfBackspace(node);
    this.build.regexJobs.push((compile) =>
      this.build.catchErrors(valueSpan, () => {
        pattern.regex = compile(source);
        if (!needsGroup || pattern.regex.groups > 0) return;
        throw usageError("this pattern has no group", { hint: "put the part to keep in parentheses" });
      })
    );
    return pattern;
  }
}
