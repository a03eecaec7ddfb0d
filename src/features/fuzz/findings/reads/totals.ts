/** A total that depends on how many items are asked for. */
import { isObject } from "../../../../base/json.ts";
import { snakeCase } from "../../../../schema/generate/field.ts";
import { isAccepted } from "../../call.ts";
import { type CreateDetector, createQuota } from "../../detector.ts";
import { argumentLike } from "../../operations.ts";
import { escapeKey } from "../../proof/suspicion.ts";

const LIMIT = /(?:^|_)limit$|^(?:page_size|per_page|max_(?:results|items|count))$/;
/** `count` is often that of the page, and `total_pages` follows from its size. */
const TOTAL = /^total(?!_page|_return|_shown)/;
const LARGE_LIMIT = 50;

export const totals: CreateDetector = ({ report }) => {
  const quota = createQuota(20);
  return {
    async probe(call, lab) {
      const { operation, draft, data } = call;
      if (operation.action !== "read" || !isAccepted(call) || !isObject(data)) return;
      const key = Object.keys(data).find((each) => TOTAL.test(snakeCase(each)) && Number.isInteger(data[each]));
      const name = key && argumentLike(operation, LIMIT);
      if (!name || Number(data[key]) < 2 || !quota(operation.name)) return;
      const view = operation.view.property(name);
      const sizes = [
        Math.min(view.number("maximum") ?? LARGE_LIMIT, LARGE_LIMIT),
        Math.max(view.number("minimum") ?? 1, 1),
      ];
      const large = await lab.send({ operation, draft: { ...draft, [name]: sizes[0] } });
      const small = await lab.send({ operation, draft: { ...draft, [name]: sizes[1] } });
      if (!isObject(large.data) || !isObject(small.data) || large.data[key] === small.data[key]) return;
      const grab = escapeKey(key);
      const first = { call: large, fields: { grab, echo: "total" } };
      const check = { grab, expect: { rule: "output == total" } };
      report({
        kind: "wrong-total",
        tool: operation.name,
        message: `${key} is ${large.data[key]} with ${name}: ${sizes[0]}, and ${small.data[key]} with ${name}: ${
          sizes[1]
        }`,
        steps: [first, { call: small, fields: check }],
        control: [first, { call: large, fields: check }],
      });
    },
  };
};
