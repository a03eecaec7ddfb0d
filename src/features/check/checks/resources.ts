import { type JsonObject, textOf } from "../../../base/json.ts";
import { sameJson } from "../../../base/json_compare.ts";
import { defineChecks } from "../check.ts";
import { INVALID_PARAMS, RESOURCE_NOT_FOUND, UNKNOWN_NAME, WITH_SESSIONS, WITHOUT_SESSIONS } from "../check.ts";
import { subscriptionIdOf } from "../exchange.ts";
import { limitItems, listItems } from "../lists.ts";

const ACKNOWLEDGED = "notifications/subscriptions/acknowledged";
const WEB_URI = /^https?:/i;
const URI = /^[a-z][a-z\d+.-]*:(?:[\w.~:/?#[\]@!$&'()*+,;=-]|%[\da-f]{2})*$/i;
const EXPRESSION = /\{([+#./;?&]?)([^{}]*)\}/g;
const VARIABLE = /^(?:\w|%[\da-f]{2})(?:\.?(?:\w|%[\da-f]{2}))*(?:\*|:[1-9]\d{0,3})?$/i;

/** The names of a URI template's variables, or `undefined` if the template is not valid by RFC 6570. */
export function templateVariables(template: string): string[] | undefined {
  if (/[\0- "<>\\^`{|}]/.test(template.replace(EXPRESSION, ""))) return undefined;
  const variables = [...template.matchAll(EXPRESSION)].flatMap(([, _operator, list]) => list.split(","));
  if (!variables.every((variable) => VARIABLE.test(variable))) return undefined;
  return variables.map((variable) => variable.replace(/[*:].*/, ""));
}

/** Puts 1 in place of each variable, and leaves out the query, the parameters and the fragment. */
function fillTemplate(template: string): string {
  const expansions: Record<string, string> = { "": "1", "+": "1", ".": ".1", "/": "/1" };
  return template.replace(EXPRESSION, (_, operator: string) => expansions[operator] ?? "");
}

function isOnSubscription(message: JsonObject): boolean {
  return message.method === ACKNOWLEDGED || subscriptionIdOf(message) !== undefined;
}

export const RESOURCES = defineChecks({ capability: "resources", skipReason: "the server lists no resources" }, [{
  id: "resources-uri",
  must: "Give each resource a URI that follows RFC 3986: with a scheme, and with spaces and the like percent-encoded.",
  source: "server/resources#resource",
  async run(server, assert) {
    for (const resource of await listItems(server, "resources")) {
      assert.ok(URI.test(resource.key), resource, `"${resource.key}" is not a URI`);
    }
  },
}, {
  id: "resources-read",
  must: "Answer `resources/read` for each listed resource, except those that clients fetch from the web.",
  source: "server/resources#reading-resources",
  async run(server, assert) {
    const resources = (await listItems(server, "resources")).filter(({ key }) => !WEB_URI.test(key));
    for (const { key: uri } of limitItems(server, resources, "resources")) {
      const exchange = await server.request("resources/read", { uri });
      // An error that does not deny the resource may have a good reason, such as a database that is down.
      const mayHaveReason = exchange.declined && ![RESOURCE_NOT_FOUND, INVALID_PARAMS].includes(exchange.code ?? 0);
      (mayHaveReason ? assert.orWarn : assert).result(exchange, `reading "${uri}"`);
    }
  },
}, {
  id: "resources-unknown",
  mustFrom: "2026-07-28",
  should: "Refuse to read a resource that does not exist: with -32002, and from 2026-07-28 with -32602.",
  source: "server/resources#error-handling",
  async run(server, assert) {
    const exchange = await server.request("resources/read", { uri: `ocarina-check://${UNKNOWN_NAME}` });
    // A server that supports old and new revisions may use the newer code in all of them.
    const usesNewCode = server.stateless || exchange.code === INVALID_PARAMS;
    assert.error(exchange, "reading an unknown resource", usesNewCode ? INVALID_PARAMS : RESOURCE_NOT_FOUND);
  },
}, {
  id: "templates-syntax",
  must: "Follow RFC 6570 in each `uriTemplate`.",
  source: "server/resources#resource-templates",
  skipReason: "the server lists no templates",
  async run(server, assert) {
    for (const template of await listItems(server, "resourceTemplates")) {
      assert.ok(templateVariables(template.key), template, `"${template.key}" is not a URI template`);
    }
  },
}, {
  id: "templates-read",
  must: "Answer `resources/read` for a URI that is made from a listed template.",
  source: "server/resources#resource-templates",
  skipReason: "no template gave a resource when filled with made-up values",
  async run(server, assert) {
    const templates = await listItems(server, "resourceTemplates");
    const readable = templates.filter(({ key }) => templateVariables(key) && !WEB_URI.test(key));
    for (const template of limitItems(server, readable, "templates")) {
      const uri = fillTemplate(template.key);
      const exchange = await server.request("resources/read", { uri });
      if (!exchange.declined) assert.result(exchange, `reading "${uri}"`);
    }
  },
}, {
  id: "resources-subscribe",
  ...WITH_SESSIONS,
  must: "Answer `resources/subscribe` and `resources/unsubscribe` if `subscribe` is declared.",
  source: "server/resources#subscriptions",
  skipReason: "the server does not declare subscribe, or has no resource that accepts it",
  async run(server, assert) {
    if (!server.hasFlag("resources", "subscribe")) return;
    const [resource] = await listItems(server, "resources");
    if (!resource) return;
    const params = { uri: resource.key };
    const exchange = await server.request("resources/subscribe", params);
    if (!exchange.declined) assert.result(exchange, "resources/subscribe");
    if (exchange.result) assert.result(await server.request("resources/unsubscribe", params), "resources/unsubscribe");
  },
}, {
  id: "subscriptions-listen",
  capability: undefined,
  ...WITHOUT_SESSIONS,
  must: "Begin a `subscriptions/listen` stream with an acknowledgment that carries the request's id.",
  source: "basic/patterns/subscriptions#acknowledgment",
  skipReason: "the server declares no listChanged",
  async run(server, assert) {
    const changing = ["tools", "prompts", "resources"].filter((name) => server.hasFlag(name, "listChanged"));
    if (changing.length === 0) return;
    const notifications = Object.fromEntries(changing.map((name) => [`${name}ListChanged`, true]));
    const exchange = await server.request("subscriptions/listen", { notifications }, { until: isOnSubscription });
    const first = exchange.awaitedMessage;
    if (!first) {
      // A server that has the method may still decline one subscription, for example at a limit of its own.
      const message = `subscriptions/listen got ${exchange.outcome}, and no acknowledgment`;
      (exchange.declined ? assert.orWarn : assert).fail(exchange, message);
    } else if (first.method === ACKNOWLEDGED) {
      const hasId = sameJson(subscriptionIdOf(first), exchange.id);
      assert.ok(hasId, exchange, "the acknowledgment lacks the request's id");
    } else assert.fail(exchange, `${textOf(first.method!)} came before the acknowledgment`);
  },
}]);
