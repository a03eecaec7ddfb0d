/** A plausible string for a place in a schema: by its format, its name, its pattern and its length. */
import { isNumber, textOf } from "../base/json.ts";
import type { SchemaView } from "./view.ts";

const LONGEST = 4096;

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

const CANDIDATES = [..."a1A_-. /:@"];
const ATOM =
  /\((?:\?(?:<?[=!]|P?<\w+>|:))?|\[(?:\\[^]|[^\]\\])*\]|\\[pP]\{\w+\}|\\[^]|\{\d+(?:,\d*)?\}\??|[*+?]\??|[^]/gu;

/** A short text that a pattern is likely to match: first alternatives, and each open repetition `stretch` times. */
function fromPattern(pattern: string, stretch: number): string {
  const groups = [{ parts: [] as string[], skip: false }];
  for (const [atom] of pattern.matchAll(ATOM)) {
    const group = groups.at(-1)!;
    if (atom[0] === "(") groups.push({ parts: [], skip: /[=!]$/.test(atom) });
    else if (atom === ")" && groups.length > 1) {
      groups.pop();
      if (!groups.at(-1)!.skip) groups.at(-1)!.parts.push(group.parts.join("").slice(0, LONGEST));
    } else if (atom === "|") group.skip = true;
    else if (group.skip || /^(?:[$^]|\\[bB])$/.test(atom)) continue;
    else if (/^(?:[*+?]|\{\d)/.test(atom)) {
      const times = atom[0] === "?" ? 0 : atom[0] === "{" ? parseInt(atom.slice(1)) : stretch;
      group.parts.push((group.parts.pop() ?? "").repeat(Math.min(times, LONGEST)).slice(0, LONGEST));
    } else if (/^[[\\.]/.test(atom)) {
      group.parts.push([...CANDIDATES, ...atom].find((char) => matches(`^${atom}$`, char)) ?? "");
    } else group.parts.push(atom);
  }
  return groups[0].parts.join("");
}

function matches(pattern: string, text: string): boolean {
  try {
    return new RegExp(pattern, /\\p\{/i.test(pattern) ? "u" : "").test(text);
  } catch {
    return false;
  }
}

/** A keyword's value, where it is a number. */
export function bound(view: SchemaView, keyword: string): number | undefined {
  const value = view.keyword(keyword);
  return isNumber(value) ? Number(value) : undefined;
}

/** A string for the property `name`. Each `nth` gives another, where the schema leaves room. */
export function sampleText(view: SchemaView, name: string, nth: number): string {
  const [least, most] = [Math.min(bound(view, "minLength") ?? 0, LONGEST), bound(view, "maxLength") ?? Infinity];
  const snakeName = name.replace(/([a-z])([A-Z])/g, "$1_$2").replaceAll("-", "_").toLowerCase();
  const known = BY_FORMAT.get(textOf(view.keyword("format") ?? null)) ??
    BY_NAME.find(([names]) => names.test(snakeName))?.[1];
  const plain = `${nth || ""}example`.padEnd(least, "x").slice(0, most);
  const pattern = view.keyword("pattern");
  const candidates = [...known !== undefined && nth === 0 ? [known] : [], plain];
  if (typeof pattern === "string") {
    candidates.push(...[1 + nth, least - 1, least].map((stretch) => fromPattern(pattern, Math.max(1, stretch))));
  }
  return candidates.find((text) =>
    text.length >= least && text.length <= most && (typeof pattern !== "string" || matches(pattern, text))
  ) ?? known ?? plain;
}
