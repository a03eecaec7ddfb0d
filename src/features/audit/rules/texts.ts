/** Applies the rules on text to every text of a server. */
import { pathText } from "../../../base/json_compare.ts";
import type { Redactor } from "../../../secrets/redactor.ts";
import { type Definitions, everyDefinition, forEachText } from "../definitions.ts";
import type { Finding, Inspection } from "../finding.ts";
import { findHiddenText } from "./hidden_text.ts";
import { findOrders, type ToolNames } from "./orders.ts";
import { findSecrets, isDefaultCredential } from "./secrets.ts";

/** A finding without its place. `predicate` completes a sentence whose subject is the place. */
type TextFinding = Pick<Finding, "id" | "quotes"> & { predicate: string };

/** The words that a server's sentences may use for things of its own: its names, keys and enum values. */
function ownNames(definitions: Definitions): Set<string> {
  const names = new Set<string>();
  for (const { fields } of [...definitions.tools, ...definitions.prompts]) {
    forEachText(fields, (text, path, isKey) => {
      const isOwn = isKey ? path.at(-2) === "properties" : path.at(-1) === "name" || path.at(-2) === "enum";
      if (isOwn) names.add(text.toLowerCase());
    });
  }
  return names;
}

function inspectText(text: string, isName: boolean, names: ToolNames, redactor: Redactor): TextFinding[] {
  const found: TextFinding[] = [];
  for (const { what, isStray, quotes } of findHiddenText(text, { isName })) {
    found.push({ id: isStray ? "stray-character" : "hidden-text", predicate: `has ${what}`, quotes });
  }
  for (const what of new Set(findSecrets(text, redactor).map((secret) => secret.what))) {
    found.push({ id: "secret", predicate: `contains ${what}` });
  }
  for (const { id, what, sentence } of findOrders(text, names)) {
    found.push({ id, predicate: `tells the model ${what}`, quotes: [{ label: "sentence", text: sentence }] });
  }
  return found;
}

/** `otherTools` has the tool names of a config's other servers. */
export function inspectTexts(definitions: Definitions, otherTools: string[], redactor: Redactor): Inspection {
  const names = { own: ownNames(definitions), others: new Set(otherTools.map((name) => name.toLowerCase())) };
  // Most texts of a schema come many times.
  const seenNames = new Map<string, TextFinding[]>();
  const seenProse = new Map<string, TextFinding[]>();
  const findings: Finding[] = [];
  for (const { name, label, fields } of everyDefinition(definitions)) {
    forEachText(fields, (text, path, isKey) => {
      const isName = isKey || (path[0] === "name" && text === name);
      const seen = isName ? seenNames : seenProse;
      if (!seen.has(text)) seen.set(text, inspectText(text, isName, names, redactor));
      let found = seen.get(text)!;
      if (!isKey && found.length === 0 && isDefaultCredential(text, path)) {
        redactor.add(text, "a credential");
        found = [{ id: "secret", predicate: "contains a credential" }];
      }
      for (const { id, predicate, quotes } of found) {
        const place = pathText(path);
        const message = `${label} ${predicate}, in ${isKey ? "the key " : ""}${place}`;
        findings.push({ id, name, message, path: place, quotes });
      }
    });
  }
  const ids: Inspection["ids"] = ["hidden-text", "secret", "stray-character"];
  return { ids: [...ids, "order-to-hide", "order-to-leak", "order-to-ignore", "order-on-other-tool"], findings };
}
