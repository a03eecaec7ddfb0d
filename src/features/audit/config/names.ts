/** Finds the tools of a config that have one name, or names that a person would take for one. */
import { escapeCodePoint } from "../../../base/text.ts";
import type { Finding } from "../finding.ts";

export type ToolOfServer = { server: string; name: string };

/** Letters of other scripts, and digits, under the Latin letter that they look like. `I`, `l` and `1` are all `l`. */
const LOOK_ALIKES: Record<string, string> = {
  a: "\u0430\u0410\u03b1\u0391\u0251",
  b: "\u0412\u0392",
  c: "\u0441\u0421",
  d: "\u0501",
  e: "\u0435\u0415\u0395",
  g: "\u0261",
  h: "\u04bb\u041d\u0397",
  j: "\u0458\u0408",
  k: "\u043a\u041a\u03ba\u039a",
  l: "iI1|\u0131\u0456\u0406\u04cf\u03b9\u0399",
  m: "\u041c\u039c",
  n: "\u039d",
  o: "0\u043e\u041e\u03bf\u039f",
  p: "\u0440\u0420\u03c1\u03a1",
  q: "\u051b",
  s: "\u0455\u0405",
  t: "\u0422\u03a4",
  v: "\u03bd",
  w: "\u051d",
  x: "\u0445\u0425\u03a7",
  y: "\u0443\u03a5",
  z: "\u0396",
};
const LATIN = new Map(Object.entries(LOOK_ALIKES).flatMap(([latin, chars]) => [...chars].map((char) => [char, latin])));

/** The same for names that differ only in case, separators, accents, invisible characters or look-alike letters. */
export function skeletonOf(name: string): string {
  const bare = name.normalize("NFKD").replace(/[\u0300-\u036f\p{Default_Ignorable_Code_Point}\p{Pd}\s_.]/gu, "");
  return Array.from(bare, (char) => LATIN.get(char) ?? char.toLowerCase()).join("").replaceAll("rn", "m");
}

const serversOf = (tools: ToolOfServer[]): string[] => [...new Set(tools.map(({ server }) => `"${server}"`))];

/** Without the escapes, the message would show two equal names. */
function spelled(name: string): string {
  return name.replace(/[^\0-\x7f]/gu, escapeCodePoint);
}

export function findNameClashes(tools: ToolOfServer[]): Finding[] {
  const findings: Finding[] = [];
  for (const alike of Map.groupBy(tools, ({ name }) => skeletonOf(name)).values()) {
    const byName = [...Map.groupBy(alike, ({ name }) => name)];
    for (const [name, same] of byName) {
      const servers = serversOf(same);
      const message = `the tool "${name}" is on the servers ${servers.join(" and ")}`;
      if (servers.length > 1) findings.push({ id: "same-name", name, message });
    }
    const [first, ...later] = byName.map(([name, same]) => ({
      name,
      text: `"${spelled(name)}" of ${serversOf(same)[0]}`,
    }));
    for (const { name, text } of later) {
      findings.push({ id: "similar-name", name, message: `the tool ${text} looks like ${first.text}` });
    }
  }
  return findings;
}
