/** Which environment variables and headers hold a secret, going by their names. */
import { statSync } from "node:fs";

const SHORTEST = 6;
const SHORTEST_PART = 4;
const MAYBE = /token|secret|passw|key|credential|authorization|cookie/i;
// PGPASSWORD and APIKEY have the word in them; TOKENIZER, KEYBOARD and MONKEY do not.
const WORD =
  /token(?!i[sz])|secret(?!ar)|passw(?:or)?d|credential|authorization|cookie|(?<!(?:^|[^a-z])(?:mon|don|tur|hot|hoc|joc|whis))keys?(?![a-z])/;

function isPath(value: string): boolean {
  try {
    const stat = statSync(value.replace(/^~(?=\/)/, () => process.env.HOME ?? "~"), { throwIfNoEntry: false });
    // A password may well be the name of a file or folder here, such as `postgres`.
    return stat !== undefined && (/[/\\]/.test(value) || (stat.isFile() && value.includes(".")));
  } catch {
    return false;
  }
}

/** The credentials inside a value: what follows a scheme such as `Bearer`, a Basic password, and each cookie. */
function partsOf(words: string, value: string): string[] {
  const [, scheme, credentials] = /^\s*(bearer|basic|token|dpop|bot|api-?key)\s+(\S+)\s*$/i.exec(value) ?? [];
  if (scheme?.toLowerCase() === "basic") {
    return [credentials, /:(.*)/.exec(Buffer.from(credentials, "base64").toString())?.[1] ?? ""];
  }
  if (scheme) return [credentials];
  if (!words.includes("cookie")) return [];
  return value.split(";").map((cookie) => cookie.slice(cookie.indexOf("=") + 1).trim()).filter((part) =>
    part.length >= SHORTEST
  );
}

/** The secrets in a named value: none, or the value and the credentials inside it. */
export function secretsIn(name: string, value: string): string[] {
  if (value.length < SHORTEST || !MAYBE.test(name)) return [];
  const words = name.replace(/([a-z])([A-Z])/g, "$1_$2").replace(/([A-Z])([A-Z][a-z])/g, "$1_$2").toLowerCase();
  const isCount = /tokens/.test(words) && /^\d{1,9}$/.test(value);
  if (!(WORD.test(words) || WORD.test(name.toLowerCase())) || isCount || isPath(value)) return [];
  return [value, ...partsOf(words, value).filter((part) => part.length >= SHORTEST_PART)];
}
