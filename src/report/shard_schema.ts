/** The JSON Schema of the `RunResult` in a shard's report. */
import { list, number, object, type Schema, text } from "../schema/report_schema.ts";

const ordinal: Schema = { type: "integer", minimum: 1, maximum: 2 ** 31 };
/** Milliseconds, within what a date can hold. */
const time: Schema = { type: "number", minimum: 0, maximum: 1e14 };

const texts = (...names: string[]): Record<string, Schema> => Object.fromEntries(names.map((name) => [name, text]));
const notes = list(object(texts("label", "text")));
const timed = { startedAt: time, durationMs: time };

const failure = object({ exit: { enum: [1, 2, 3, 130, 143] }, message: text }, {
  ...texts("expected", "actual", "hint", "cause"),
  at: object({ ...texts("file", "sourceLine"), line: ordinal, column: ordinal, length: ordinal }),
  notes,
});

const caseResult = object(
  { name: text, status: { enum: ["ok", "failed", "skipped"] }, failures: list(failure), ...timed },
  {
    ...texts("message", "server", "protocol", "method", "tool", "resource", "file", "output", "spanId"),
    recovered: { enum: ["rescued", "ignored", "warning", "known"] },
    path: list(text),
    line: ordinal,
    row: ordinal,
    details: notes,
  },
);

const series = list(object({ name: text, points: list({ ...list(number), minItems: 2, maxItems: 2 }) }));

const section: Schema = {
  anyOf: [
    object({ kind: { const: "table" }, title: text, columns: list(text), rows: list(list(text)) }),
    object({ kind: { enum: ["lines", "bars"] }, ...texts("title", "xLabel", "yLabel"), series }),
  ],
};

export const SHARD_SCHEMA: Schema = object({
  command: text,
  shard: object({ index: ordinal, count: ordinal, run: text }),
  suites: list(object({ name: text, cases: list(caseResult), ...timed }, { traceId: text })),
  ...timed,
}, { remarks: list(text), warnings: list(text), sections: list(section), json: { type: "object" } });
