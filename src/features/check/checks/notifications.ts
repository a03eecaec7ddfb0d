/** Whether the server was entitled to the changes and cancellations that it sent. These checks send nothing. */
import { sameJson } from "../../../base/json_compare.ts";
import { META } from "../../../mcp/protocol/messages.ts";
import { type Check, seen } from "../check.ts";
import { metaOf, paramsOf } from "../exchange.ts";
import { offers, type Probe } from "../probe.ts";
import { messagesOf } from "./messages.ts";

const subscriptionsOf = ({ exchanges }: Probe) =>
  exchanges.map(({ message }) => message).filter(({ method }) => method === "subscriptions/listen");

/** The checks. */
export const NOTIFICATIONS: Check[] = [{
  id: "list-changed",
  level: "SHOULD",
  mustFrom: "2026-07-28",
  rule: "Say that a list changed only where `listChanged` is declared, and from 2026-07-28 only on a subscription.",
  source: "server/tools#list-changed-notification",
  without: "the server said of no list that it changed",
  run: (probe) =>
    ["tools", "resources", "prompts"].flatMap((name) => {
      const method = `notifications/${name}/list_changed`;
      return messagesOf(probe, method).map((each) => {
        if (!offers(probe, name, "listChanged")) {
          return seen(each, `the server sent ${method}, and does not declare ${name}.listChanged`);
        }
        const id = metaOf(paramsOf(each.value))[META + "subscriptionId"];
        const wanted = !probe.stateless || subscriptionsOf(probe).some((request) => sameJson(request.id, id));
        return seen(each, !wanted && `the server sent ${method} outside any subscription`);
      });
    }),
}, {
  id: "cancel-own",
  level: "MUST",
  rule: "Cancel only a request that the server itself sent, and from 2026-07-28 only a subscription.",
  source: "basic/utilities/cancellation#behavior-requirements",
  without: "the server cancelled nothing",
  run(probe) {
    const requests = probe.stateless ? subscriptionsOf(probe) : messagesOf(probe).map(({ value }) => value);
    const ids = new Set(
      requests.filter(({ method, id }) => method && id !== undefined).map(({ id }) => JSON.stringify(id)),
    );
    return messagesOf(probe, "notifications/cancelled").map((each) => {
      const id = JSON.stringify(paramsOf(each.value).requestId ?? null);
      return seen(each, !ids.has(id) && `the server cancelled the request ${id}, which is not its to cancel`);
    });
  },
}];
