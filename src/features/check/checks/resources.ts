/** Resources, their templates, and subscriptions. */
import { type JsonObject, textOf } from "../../../base/json.ts";
import { sameJson } from "../../../base/json_compare.ts";
import { CODE, META } from "../../../mcp/protocol/messages.ts";
import {
  type Check,
  inTurn,
  INVALID_PARAMS,
  seen,
  UNKNOWN_NAME,
  wantError,
  wantResult,
  WITH_SESSIONS,
  WITHOUT_SESSIONS,
} from "../check.ts";
import { codeOf, type Exchange, got, metaOf, paramsOf } from "../exchange.ts";
import { firstFew, itemsOf } from "../listings.ts";
import { offers } from "../probe.ts";

const NOT_FOUND = -32002;
const ACKNOWLEDGED = "notifications/subscriptions/acknowledged";
const OF_RESOURCES = { needs: "resources", without: "the server lists no resources" } as const;
const URI = /^[a-z][a-z\d+.-]*:(?:[\w.~:/?#[\]@!$&'()*+,;=-]|%[\da-f]{2})*$/i;
const EXPRESSION = /\{([^{}]*)\}/g;
const VARIABLE = /^(?:\w|%[\da-f]{2})(?:\.?(?:\w|%[\da-f]{2}))*(?:\*|:[1-9]\d{0,3})?$/i;

const specsIn = (expression: string): string[] => expression.replace(/^[+#./;?&]/, "").split(",");

/** The variables of a URI template, or `undefined` where it is none by RFC 6570. */
export function variablesOf(template: string): string[] | undefined {
  const specs = [...template.matchAll(EXPRESSION)].flatMap(([, expression]) => specsIn(expression));
  const valid = !/[\0- "<>\\^`{|}]/.test(template.replace(EXPRESSION, "")) &&
    specs.every((spec) => VARIABLE.test(spec));
  return valid ? specs.map((spec) => spec.replace(/[*:].*/, "")) : undefined;
}

/** A template with 1 for each variable, and without its query. */
function filled(template: string): string {
  return template.replace(
    EXPRESSION,
    (_, inner: string) => /^[?&;#]/.test(inner) ? "" : `${/^[./]?/.exec(inner)![0]}1`,
  );
}

/** The checks. */
export const RESOURCES: Check[] = [{
  id: "resources-uri",
  level: "MUST",
  ...OF_RESOURCES,
  rule: "Give each resource a URI as RFC 3986 has it: with a scheme, and with spaces and the like percent-encoded.",
  source: "server/resources#resource",
  run: async (probe) =>
    (await itemsOf(probe, "resources")).map((item) => seen(item, !URI.test(item.key) && `"${item.key}" is not a URI`)),
}, {
  id: "resources-read",
  level: "MUST",
  ...OF_RESOURCES,
  rule: "Answer `resources/read` for each listed resource, but those that clients fetch from the web.",
  source: "server/resources#reading-resources",
  async run(probe) {
    const readable = (await itemsOf(probe, "resources")).filter(({ key }) => !/^https?:/i.test(key));
    return inTurn(firstFew(probe, readable, "resources"), async ({ key: uri }) => {
      const asked = await probe.ask("resources/read", { uri }), { fault } = wantResult(asked, `reading "${uri}"`);
      const denies = !asked.error || [NOT_FOUND, INVALID_PARAMS, CODE.methodNotFound].includes(codeOf(asked) ?? 0);
      // Any other error may have a good reason, such as a database that is down.
      return [denies ? seen(asked, fault) : { evidence: asked, doubt: fault }];
    });
  },
}, {
  id: "resources-unknown",
  level: "SHOULD",
  mustFrom: "2026-07-28",
  needs: "resources",
  rule: "Refuse to read a resource that does not exist: with -32002, and from 2026-07-28 with -32602.",
  source: "server/resources#error-handling",
  async run(probe) {
    const asked = await probe.ask("resources/read", { uri: `ocarina-check://${UNKNOWN_NAME}` });
    // The specification has since moved to -32602, and a server of both eras may use it in each.
    if (codeOf(asked) === INVALID_PARAMS) return [seen(asked)];
    return [wantError(asked, "reading an unknown resource", probe.stateless ? INVALID_PARAMS : NOT_FOUND)];
  },
}, {
  id: "templates-syntax",
  level: "MUST",
  needs: "resources",
  rule: "Write each `uriTemplate` as RFC 6570 has it.",
  source: "server/resources#resource-templates",
  without: "the server lists no templates",
  run: async (probe) =>
    (await itemsOf(probe, "resourceTemplates")).map((item) =>
      seen(item, !variablesOf(item.key) && `"${item.key}" is not a URI template`)
    ),
}, {
  id: "templates-read",
  level: "MUST",
  needs: "resources",
  rule: "Answer `resources/read` for a URI that is made from a listed template.",
  source: "server/resources#resource-templates",
  without: "no template gave a resource when filled with made-up values",
  async run(probe) {
    const templates = (await itemsOf(probe, "resourceTemplates"))
      .filter(({ key }) => variablesOf(key) && !/^https?:/i.test(key));
    return inTurn(firstFew(probe, templates, "templates"), async ({ key }) => {
      const uri = filled(key), asked = await probe.ask("resources/read", { uri });
      return asked.error && codeOf(asked) !== CODE.methodNotFound ? [] : [wantResult(asked, `reading "${uri}"`)];
    });
  },
}, {
  id: "resources-subscribe",
  level: "MUST",
  ...WITH_SESSIONS,
  needs: "resources",
  rule: "Answer `resources/subscribe` and `resources/unsubscribe` where `subscribe` is declared.",
  source: "server/resources#subscriptions",
  without: "the server does not declare subscribe, or has no resource that takes it",
  async run(probe) {
    const [first] = offers(probe, "resources", "subscribe") ? await itemsOf(probe, "resources") : [];
    const subscribed = first && await probe.ask("resources/subscribe", { uri: first.key });
    if (!subscribed || (subscribed.error && codeOf(subscribed) !== CODE.methodNotFound)) return [];
    if (!subscribed.result) return [wantResult(subscribed, "resources/subscribe")];
    const ended = await probe.ask("resources/unsubscribe", { uri: first.key });
    return [seen(subscribed), wantResult(ended, "resources/unsubscribe")];
  },
}, {
  id: "subscriptions-listen",
  level: "MUST",
  ...WITHOUT_SESSIONS,
  rule: "Begin a `subscriptions/listen` stream with an acknowledgment that carries the request's id.",
  source: "basic/patterns/subscriptions#acknowledgment",
  without: "the server declares no listChanged",
  async run(probe) {
    const changing = ["tools", "prompts", "resources"].filter((name) => offers(probe, name, "listChanged"));
    if (changing.length === 0) return [];
    const notifications = Object.fromEntries(changing.map((name) => [`${name}ListChanged`, true]));
    const idOf = (message: JsonObject): JsonObject[string] => metaOf(paramsOf(message))[META + "subscriptionId"];
    const firstOf = ({ heard }: Exchange): JsonObject | undefined =>
      heard.find((each) => each.method === ACKNOWLEDGED || idOf(each) !== undefined);
    const asked = await probe.ask("subscriptions/listen", { notifications }, { until: (each) => !!firstOf(each) });
    const first = firstOf(asked);
    if (!first) {
      const words = `subscriptions/listen got ${got(asked)}, and no acknowledgment`;
      // A server that has the method may refuse one subscription, as at a limit of its own.
      const refused = asked.error && codeOf(asked) !== CODE.methodNotFound;
      return [refused ? { evidence: asked, doubt: words } : seen(asked, words)];
    }
    if (first.method !== ACKNOWLEDGED) return [seen(asked, `${textOf(first.method!)} came before the acknowledgment`)];
    return [seen(asked, !sameJson(idOf(first), asked.message.id) && "the acknowledgment lacks the request's id")];
  },
}];
