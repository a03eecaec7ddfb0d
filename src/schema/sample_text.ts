/** A plausible string for a schema: by its format, the property's name, its pattern and its length. */
import { attempt } from "../base/errors.ts";
import { textOf } from "../base/json.ts";
import type { SchemaView } from "./view.ts";

const MAX_LENGTH = 4096;

const BY_FORMAT = new Map(Object.entries({
  "date-time": "2025-01-01T12:00:00Z",
  date: "2025-01-01",
  time: "12:00:00Z",
  duration: "PT1M",
  email: "user@example.com",
  hostname: "example.com",
  ipv4: "192.0.2.1",
  ipv6: "2001:db8::1",
  uri: "https://example.com/",
  url: "https://example.com/",
  iri: "https://example.com/",
  uuid: "00000000-0000-4000-8000-000000000001",
  "json-pointer": "/example",
  byte: "ZXhhbXBsZQ==",
}));

const BY_NAME: [RegExp, string][] = [
  [/time_?zone$|^tz$/, "UTC"],
  [/(?:^|_)ur[il]s?$/, BY_FORMAT.get("uri")!],
  [/(?:^|_)emails?$/, BY_FORMAT.get("email")!],
  [/(?:^|_)uuids?$/, BY_FORMAT.get("uuid")!],
  [/(?:^|_)date$/, BY_FORMAT.get("date")!],
  [/date_?time$|timestamp$/, BY_FORMAT.get("date-time")!],
  [/(?:^|_)time$/, "12:00"],
  [/(?:^|_)(?:dir|directory|folder)(?:_path)?$|^repo_path$/, "."],
  [/^sql$/, "SELECT 1"],
];

const COMMON_CHARACTERS = [..."a1A_-. /:@"];
const ATOM =
  /\((?:\?(?:<?[=!]|P?<\w+>|:))?|\[(?:\\[^]|[^\]\\])*\]|\\[pP]\{\w+\}|\\[^]|\{\d+(?:,\d*)?\}\??|[*+?]\??|[^]/gu;

function minimumRepeats(quantifier: string, openRepeats: number): number {
  if (quantifier[0] === "?") return 0;
  return Math.min(quantifier[0] === "{" ? parseInt(quantifier.slice(1)) : openRepeats, MAX_LENGTH);
}

/** A short text that a pattern is likely to match. It takes first alternatives, and `*` and `+` `openRepeats` times. */
function fromPattern(pattern: string, openRepeats: number): string {
  // The groups that are open. One is skipped if it is a lookaround, or once its first alternative has ended.
  const groups = [{ parts: [] as string[], skip: false }];
  for (const [atom] of pattern.matchAll(ATOM)) {
    const group = groups.at(-1)!;
    if (atom[0] === "(") groups.push({ parts: [], skip: /[=!]$/.test(atom) });
    else if (atom === ")" && groups.length > 1) {
      groups.pop();
      if (!groups.at(-1)!.skip) groups.at(-1)!.parts.push(group.parts.join("").slice(0, MAX_LENGTH));
    } else if (atom === "|") group.skip = true;
    else if (group.skip || /^(?:[$^]|\\[bB])$/.test(atom)) continue;
    else if (/^(?:[*+?]|\{\d)/.test(atom)) {
      const repeated = group.parts.pop() ?? "";
      group.parts.push(repeated.repeat(minimumRepeats(atom, openRepeats)).slice(0, MAX_LENGTH));
    } else if (/^[[\\.]/.test(atom)) {
      group.parts.push([...COMMON_CHARACTERS, ...atom].find((char) => matches(`^${atom}$`, char)) ?? "");
    } else group.parts.push(atom);
  }
  return groups[0].parts.join("");
}

function matches(pattern: string, text: string): boolean {
  return attempt(() => new RegExp(pattern, /\\p\{/i.test(pattern) ? "u" : "").test(text)) ?? false;
}

/** A string for the property `name`. Each `nth` gives another, if the schema leaves room. */
export function sampleText(view: SchemaView, name: string, nth: number): string {
  const minLength = Math.min(view.number("minLength") ?? 0, MAX_LENGTH);
  const maxLength = view.number("maxLength") ?? Infinity;
  const snakeName = name.replace(/([a-z])([A-Z])/g, "$1_$2").replaceAll("-", "_").toLowerCase();
  const typical = BY_FORMAT.get(textOf(view.keyword("format") ?? null)) ??
    BY_NAME.find(([names]) => names.test(snakeName))?.[1];
  const plain = `${nth || ""}example`.padEnd(minLength, "x").slice(0, maxLength);
  const candidates = typical !== undefined && nth === 0 ? [typical, plain] : [plain];
  const pattern = view.keyword("pattern");
  const hasValidLength = (text: string): boolean => text.length >= minLength && text.length <= maxLength;
  if (typeof pattern !== "string") return candidates.find(hasValidLength) ?? typical ?? plain;
  for (const count of [1 + nth, minLength - 1, minLength]) candidates.push(fromPattern(pattern, Math.max(1, count)));
  return candidates.find((text) => hasValidLength(text) && matches(pattern, text)) ?? typical ?? plain;
}
