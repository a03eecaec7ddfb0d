/** Compiles the leaves of a file (templates, values, CEL, patterns), and notes what reads variables. */
import { parseDuration } from "../../base/duration.ts";
import { createFailure, EXIT, type Failure, failuresOf, usageError } from "../../base/errors.ts";
import { isNumber, JSON_NUMBER } from "../../base/json.ts";
import { asInteger } from "../../base/json_compare.ts";
import { locate, type Span } from "../../base/source.ts";
import type { Cel } from "../expr/cel.ts";
import type { Regex } from "../../base/regex.ts";
import { constantOf, literalTemplate, parseTemplate, type Strictness, type Template } from "../expr/template.ts";
import type { ValueTemplate } from "../expr/template_value.ts";
import type { Capabilities } from "../../mcp/protocol/types.ts";
import { type Node, scalarText, scalarValue } from "../yaml/nodes.ts";
import type { Expression, Pattern, Reader } from "../plan.ts";

/** What the files of one plan share. CEL and RE2 load slowly, so their work waits until it is known to be needed. */
export class Build {
  readonly problems: Failure[] = [];
  readonly warnings: string[] = [];
  readonly capabilities: Capabilities = {};
  readonly celJobs: ((compile: (source: string) => Cel) => void)[] = [];
  readonly regexJobs: ((compile: (source: string) => Regex) => void)[] = [];

  /** Notes a mistake. */
  refuse(span: Span, message: string, hint?: string): undefined {
    this.problems.push(createFailure(EXIT.usage, message, { span, hint }));
  }

  /** Notes something that is legal and probably not meant. */
  warn(span: Span, message: string): void {
    const { file, line, column } = locate(span);
    this.warnings.push(`${file}:${line}:${column}: ${message}`);
  }

  /** Runs `work`, and notes what it throws as mistakes at `span`. */
  attempt<T>(span: Span, work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      this.problems.push(...failuresOf(error, span).map((each) => ({ ...each, exit: EXIT.usage })));
      return undefined;
    }
  }

  /** Compiles the expressions and patterns that were put off. */
  async finish(): Promise<void> {
    if (this.celJobs.length > 0) {
      const compile = await (await import("../expr/cel.ts")).loadCel();
      for (const job of this.celJobs) job(compile);
    }
    if (this.regexJobs.length > 0) {
      const compile = await (await import("../../base/regex.ts")).loadRegex();
      for (const job of this.regexJobs) job(compile);
    }
  }
}

/** How a value's scalars are read: `sent` spells whole numbers as integers, `kept` as written, `text` as strings. */
export type Scalars = "sent" | "kept" | "text";

/** Compiles the leaves of one file. */
export class Compiler {
  readonly readers: Reader[] = [];
  readonly writes = new Set<string>();

  constructor(readonly build: Build) {}

  /** Runs `work`, and gives the readers that it compiled too. */
  watching<T>(work: () => T): [T, Reader[]] {
    const from = this.readers.length;
    return [work(), this.readers.slice(from)];
  }

  /** A scalar as a template. `span` is where its failures point. */
  template(node: Node, strictness: Strictness = "usual", span: Span = node): Template {
    const text = scalarText(node);
    if ((node.kind === "scalar" && node.raw) || !text.includes("{{")) return literalTemplate(text, span);
    const template = parseTemplate(text, span, strictness);
    this.readers.push(template);
    return template;
  }

  /** Any node as a value with templates. */
  value(node: Node, scalars: Scalars, strictness: Strictness = "usual"): ValueTemplate {
    if (node.kind === "list") {
      const items = node.items.map((item) => this.value(item, scalars, strictness));
      const literal = items.every((item) => item.kind === "literal");
      return literal ? { kind: "literal", value: items.map((item) => item.value) } : { kind: "list", items };
    }
    if (node.kind === "map") {
      const entries = [...node.entries].map((
        [name, { value }],
      ): [string, ValueTemplate] => [name, this.value(value, scalars, strictness)]);
      const literals = entries.flatMap(([name, item]) => item.kind === "literal" ? [[name, item.value]] : []);
      return literals.length === entries.length
        ? { kind: "literal", value: Object.fromEntries(literals) }
        : { kind: "map", entries };
    }
    const value = scalars === "text" ? scalarText(node) : this.build.attempt(node, () => scalarValue(node)) ?? null;
    if (isNumber(value) && scalars === "sent") return { kind: "literal", value: asInteger(String(value)) ?? value };
    // JSON cannot spell 007 as a number, so a variable keeps it as text.
    if (isNumber(value) && !JSON_NUMBER.test(node.text)) return { kind: "literal", value: node.text };
    if (typeof value !== "string" || !value.includes("{{")) return { kind: "literal", value };
    const template = this.template(node, strictness);
    return constantOf(template) === undefined ? { kind: "text", template } : { kind: "literal", value };
  }

  /** A variable's value: a scalar as spelt, a list or map as JSON. */
  variable(node: Node): ValueTemplate {
    return this.value(node, node.kind === "scalar" ? "text" : "kept");
  }

  /** A scalar as CEL. `cel` is there once the build has finished with no problem. */
  expression(node: Node, span: Span = node): Expression {
    const expression = { span } as Expression;
    const source = scalarText(node);
    this.readers.push(expression);
    this.build.celJobs.push((compile) =>
      this.build.attempt(node, () => {
        const template = node.kind === "scalar" && !node.raw && /\{\{\s*([A-Za-z_][\w.-]*)\s*\}\}/.exec(source);
        if (template) {
          const hint = `write ${template[1]} without braces or quotes; a variable is a string`;
          throw usageError(`CEL takes a variable by its bare name, not as ${template[0]}`, { hint });
        }
        expression.cel = compile(source);
      })
    );
    return expression;
  }

  /** A scalar as an RE2 pattern with at least `groups` groups. `regex` is there once the build has finished. */
  pattern(node: Node, groups = 0, span: Span = node): Pattern {
    const pattern = { span } as Pattern;
    this.build.regexJobs.push((compile) =>
      this.build.attempt(node, () => {
        pattern.regex = compile(scalarText(node));
        if (pattern.regex.groups >= groups) return;
        throw usageError("this pattern has no group", { hint: "put the part to keep in parentheses" });
      })
    );
    return pattern;
  }

  /** A duration that the parser has checked. */
  duration(node: Node): number {
    return parseDuration(scalarText(node));
  }
}
