/** Writes that report success for a thing that does not exist. */
import { toolHints } from "../../../../mcp/protocol/result_text.ts";
import { findViolations, schemaProblem } from "../../../../schema/validate.ts";
import { type Call, isAccepted, isRefused, Known } from "../../call.ts";
import { type CreateDetector, createQuota } from "../../detector.ts";
import { meaningOf, unknownLike } from "../../names.ts";
import { IS_REFUSED } from "../../proof/suspicion.ts";

/** A tool may say that it does nothing, or makes the thing, where that is missing. */
const TOLERANT = /not exist|n't exist|missing|ignor|upsert|or create|create or|no-?op|idempotent|if any|unknown/i;
const SAYS_NOTHING_HAPPENED = /false|\b0\b|\[\]|\bno\b|\bnot\b|nothing|already/i;

export const unknownIds: CreateDetector = ({ report }) => {
  const quota = createQuota(2);
  /** By the kind of id, a write that refuses an unknown one. */
  const refusedBy = new Map<string, string>();
  const accepted = new Map<string, { call: Call; name: string; kind: string }>();
  return {
    async probe(call, lab) {
      const { operation, draft } = call;
      if (operation.action === "read" || !isAccepted(call) || call.isUnusual || schemaProblem(operation.schema)) return;
      for (const name of operation.view.propertyNames) {
        const { attribute, of } = meaningOf(name, operation.nouns);
        const value = draft[name];
        const example = value instanceof Known
          ? value.value
          : operation.view.property(name).types?.includes("integer")
          ? 1
          : "";
        const unknown = attribute === "id" ? unknownLike(example) : undefined;
        const key = `${operation.name} ${name}`;
        if (unknown === undefined || lab.givenNames.has(name) || accepted.has(key) || !quota(key)) continue;
        if ((await findViolations(operation.schema, { ...call.args, [name]: unknown })).length > 0) continue;
        const base = operation.action === "create" ? lab.draft(operation, 0) : draft;
        const probe = await lab.send({
          operation,
          draft: { ...base, [name]: unknown },
          isUnusual: true,
          isMisleading: true,
        });
        const kind = of.join(" ");
        if (isAccepted(probe)) accepted.set(key, { call: probe, name, kind });
        else if (isRefused(probe) && probe.text.includes(String(unknown))) refusedBy.set(kind, operation.name);
      }
    },

    atEnd() {
      for (const { call, name, kind } of accepted.values()) {
        const { name: tool, action, definition, view, nouns } = call.operation;
        const isNewId = action === "create" && nouns.includes(kind);
        if (isNewId || TOLERANT.test(`${tool} ${definition.description} ${view.property(name).description}`)) continue;
        const isIdempotent = toolHints(definition).idempotentHint === true;
        if (action === "delete" ? isIdempotent && !/deleted|removed/i.test(call.text) : !refusedBy.has(kind)) continue;
        if (action === "delete" && SAYS_NOTHING_HAPPENED.test(call.text)) continue;
        const other = refusedBy.has(kind) ? `, which ${refusedBy.get(kind)} refuses` : "";
        const message = `it accepts ${name}: ${
          JSON.stringify(call.args[name])
        }, an id that does not exist${other}: ${call.text}`;
        report({
          kind: "unknown-id",
          tool,
          message,
          steps: [{ call, fields: { expect: { is_error: "any", rule: IS_REFUSED } } }],
        });
      }
    },
  };
};
