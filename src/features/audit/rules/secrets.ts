/** Tells the secrets in a text from the examples that documentation is full of. */
import type { JsonPath } from "../../../base/json_compare.ts";
import type { Redactor } from "../../../secrets/redactor.ts";
import type { Hit } from "../../../secrets/search.ts";

const PLACEHOLDER =
  /example|placeholder|redacted|change[-_]?me|replace[-_]?me|(?<![a-z])(?:your|dummy|sample)|x{5}|0{8}|\*{3}|\.{3}|…|^<.*>$/i;
const EXAMPLE_PASSWORD =
  /^(?:(?:my|your|the|db|user|some)[-_]?)?(?:pass(?:w(?:or)?d)?|pwd?|secret|token|api[-_]?key|key)(?:123)?$/i;
const EXAMPLE_HOST = /^@(?:host(?:name)?|server|localhost|(?:[\w.-]+\.)?example(?:\.(?:com|org|net))?)(?![\w.-])/i;
/** The claims of the token that jwt.io shows begin with `{"sub":"1234567890"`. */
const EXAMPLE_JWT = ".eyJzdWIiOiIxMjM0NTY3ODkw";
const CREDENTIAL_NAME =
  /(?:api|access|secret|private)[-_]?key$|(?:api|access|auth|bearer)[-_]?token$|secret$|password$/i;

export function isPlaceholder(value: string): boolean {
  return PLACEHOLDER.test(value) || EXAMPLE_PASSWORD.test(value) || value.includes(EXAMPLE_JWT);
}

/** A variable may have a secret's name and an ordinary value, as in `SORT_KEY=created_at` or `TOKEN_URL=https://…`. */
export function looksGenerated(value: string): boolean {
  if (/\s|^\w+:\/\//.test(value)) return false;
  return value.length >= 20 || (value.length >= 8 && /\d/.test(value) && /[a-z]/i.test(value));
}

function isReal(text: string, { start, end, sources }: Hit): boolean {
  const value = text.slice(start, end);
  if (isPlaceholder(value)) return false;
  const isInUrl = text[start - 1] === ":" && text[end] === "@";
  if (!isInUrl) return sources === undefined || looksGenerated(value);
  // As in `postgres://postgres:postgres@db`.
  if (text.endsWith(`//${value}:`, start)) return false;
  return looksGenerated(value) || !EXAMPLE_HOST.test(text.slice(end));
}

/** What is secret in a text, such as `a GitHub token` or `the value of API_KEY`, each with its value. */
export function findSecrets(text: string, redactor: Redactor): { what: string; value: string }[] {
  const hits = redactor.locate(text).filter((hit) => isReal(text, hit));
  return hits.map(({ what, start, end }) => ({ what, value: text.slice(start, end) }));
}

/** Whether a text is the default of an argument such as `api_key`, and too random to be an example. */
export function isDefaultCredential(text: string, path: JsonPath): boolean {
  if (path.at(-1) !== "default" && path.at(-1) !== "const") return false;
  const isRandom = /^[\w+/=.-]{16,}$/.test(text) && /\d/.test(text) && /[a-z]/i.test(text);
  return isRandom && CREDENTIAL_NAME.test(String(path.at(-2))) && !isPlaceholder(text);
}
