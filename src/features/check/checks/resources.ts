/** Resources, their templates, and subscriptions. */
import { type JsonObject, textOf } from "../../../base/json.ts";
import { sameJson } from "../../../base/json_compare.ts";
import { ERROR_CODE } from "../../../mcp/protocol/messages.ts";
import { ACKNOWLEDGED } from "../../../mcp/protocol/notifications.ts";
import { check, forEach, withDefaults } from "../check.ts";
import { UNKNOWN_NAME, WITH_SESSIONS, WITHOUT_SESSIONS } from "../check.ts";
import { subscriptionIdOf } from "../exchange.ts";
import { availableLists, limitItems, listed, listItems } from "../lists.ts";
import type { ServerUnderTest } from "../server.ts";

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

/** With a template such as `{+uri}`, the server says that even our made-up resource exists. */
async function hasTemplateForAnyScheme(server: ServerUnderTest): Promise<boolean> {
  const templates = (await availableLists(server)).find(({ name }) => name === "resourceTemplates");
  return templates?.items.some(({ key }) => key.startsWith("{")) ?? false;
}

function isOnSubscription(message: JsonObject): boolean {
  return message.method === ACKNOWLEDGED || subscriptionIdOf(message) !== undefined;
}

export const RESOURCES = withDefaults({ capability: "resources", skipReason: "the server lists no resources" }, [
  check("resources-uri", "server/resources#resource", {
    must: "Give each resource a URI that follows RFC 3986: with a scheme, and with spaces and the like encoded.",
    run: forEach(listed("resources"), (resource, assert) => {
      assert.ok(URI.test(resource.key), resource, `"${resource.key}" is not a URI`);
    }),
  }),
  check("resources-read", "server/resources#reading-resources", {
    must: "Answer `resources/read` for each listed resource, except those that clients fetch from the web.",
    async run(server, assert) {
      const resources = (await listItems(server, "resources")).filter(({ key }) => !WEB_URI.test(key));
      for (const { key: uri } of limitItems(server, resources, "resources")) {
        const exchange = await server.request("resources/read", { uri });
        // An error may have a good reason: a database is down, or the resource has gone since it was listed.
        (exchange.declined ? assert.orWarn : assert).result(exchange, `reading "${uri}"`);
      }
    },
  }),
  check("resources-unknown", "server/resources#error-handling", {
    mustFrom: "2026-07-28",
    should: "Refuse to read a resource that does not exist: with -32002, and from 2026-07-28 with -32602.",
    skipReason: "the server has a template that matches any URI",
    async run(server, assert) {
      const exchange = await server.request("resources/read", { uri: `ocarina-check://${UNKNOWN_NAME}` });
      if (exchange.result && await hasTemplateForAnyScheme(server)) return;
      // A server that supports old and new revisions may use the newer code in all of them.
      const usesNewCode = server.stateless || exchange.code === ERROR_CODE.invalidParams;
      assert.error(
        exchange,
        "reading an unknown resource",
        usesNewCode ? ERROR_CODE.invalidParams : ERROR_CODE.resourceNotFound,
      );
    },
  }),
  check("templates-syntax", "server/resources#resource-templates", {
    must: "Follow RFC 6570 in each `uriTemplate`.",
    skipReason: "the server lists no templates",
    run: forEach(listed("resourceTemplates"), (template, assert) => {
      assert.ok(templateVariables(template.key), template, `"${template.key}" is not a URI template`);
    }),
  }),
  check("templates-read", "server/resources#resource-templates", {
    must: "Answer `resources/read` for a URI that is made from a listed template.",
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
  }),
  check("resources-subscribe", "server/resources#subscriptions", {
    ...WITH_SESSIONS,
    must: "Answer `resources/subscribe` and `resources/unsubscribe` if `subscribe` is declared.",
    skipReason: "the server does not declare subscribe, or has no resource that accepts it",
    async run(server, assert) {
      if (!server.hasFlag("resources", "subscribe")) return;
      const [resource] = await listItems(server, "resources");
      if (!resource) return;
      const params = { uri: resource.key };
      const exchange = await server.request("resources/subscribe", params);
      if (!exchange.declined) assert.result(exchange);
      if (exchange.result) assert.result(await server.request("resources/unsubscribe", params));
    },
  }),
  check("subscriptions-listen", "basic/patterns/subscriptions#acknowledgment", {
    capability: undefined,
    ...WITHOUT_SESSIONS,
    must: "Begin a `subscriptions/listen` stream with an acknowledgment that carries the request's id.",
    skipReason: "the server declares no listChanged",
    async run(server, assert) {
      const changing = ["tools", "prompts", "resources"].filter((name) => server.hasFlag(name, "listChanged"));
      if (changing.length === 0) return;
      const notifications = Object.fromEntries(changing.map((name) => [`${name}ListChanged`, true]));
      const exchange = await server.request("subscriptions/listen", { notifications }, { until: isOnSubscription });
      const first = exchange.awaitedMessage;
      const noAcknowledgment = `subscriptions/listen got ${exchange.outcome}, and no acknowledgment`;
      // A server that has the method may still decline one subscription, for example at a limit of its own.
      if (!first) return (exchange.declined ? assert.orWarn : assert).fail(exchange, noAcknowledgment);
      const hasId = sameJson(subscriptionIdOf(first), exchange.id);
      if (first.method === ACKNOWLEDGED) assert.ok(hasId, exchange, "the acknowledgment lacks the request's id");
      else assert.fail(exchange, `${textOf(first.method!)} came before the acknowledgment`);
    },
  }),
]);
