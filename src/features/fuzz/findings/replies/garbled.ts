/** Output that no author means: broken characters, a value that a language printed as it could, or two versions of it. */
import { isObject, tryParseJson } from "../../../../base/json.ts";
import { textsOf } from "../../../../mcp/protocol/result_text.ts";
import { type Call, isAccepted } from "../../call.ts";
import type { CreateDetector } from "../../detector.ts";
import { escapePattern } from "../../proof/patterns.ts";
import { celPath, replyWithout, type Suspicion } from "../../proof/suspicion.ts";
import { show, textsIn } from "../writes/written.ts";

const MAX_TEXT_LENGTH = 50_000;
const CONTEXT_LENGTH = 40;

/** JavaScript and RE2 read each pattern alike. */
const SIGNS: [pattern: RegExp, what: string][] = [
  [/\uFFFD|\\ufffd|Ã©|æ—¥|æ\x97¥/, "a broken character"],
  [
    /\[object (?:Object|Promise|Map|Set)\]|<[\w. ]+ at 0x[\da-f]+>|%!\w\(|\b0xc000[\da-f]{6}\b/,
    "an object in place of its value",
  ],
  [/(?::|:\s|=|\(|\$|: ?")(?:undefined|NaN|Invalid Date|<nil>)(?:[",)%\n]|$)/, "a value that is missing"],
  [/"id": ?""/, "an empty id"],
];
const ESCAPE_AFTER_WORD = /zq[a-z]{3} (?:caf)?\\+(?:u00e9|xe9|xc3)/;
/** Half of a character, as a cut in JavaScript leaves it. JSON spells it as an escape. */
const LONE_SURROGATE = /\\ud[89ab][\da-f]{2}(?!\\ud[c-f])/;

function suspectSign(call: Call, text: string, signs: typeof SIGNS): Suspicion | undefined {
  const tool = call.operation.name;
  for (const [pattern, what] of signs) {
    const found = pattern.exec(text);
    // A file that is not text has such characters by nature.
    if (!found || text.includes("\0")) continue;
    const excerpt = text.slice(Math.max(0, found.index - CONTEXT_LENGTH), found.index + CONTEXT_LENGTH);
    const message = `the output has ${what}: ${excerpt.toWellFormed()}`;
    return { kind: "garbled", tool, cause: what, message, ...replyWithout(call, escapePattern(found[0])) };
  }
}

/** One of our texts, with `\\u00e9` for its é, where no JSON is around it that a reader would decode. */
function suspectEscapes(call: Call): Suspicion | undefined {
  const text = textsIn(call).find((each) => ESCAPE_AFTER_WORD.test(each) && !each.includes('":'));
  if (text === undefined) return undefined;
  const start = text.search(ESCAPE_AFTER_WORD);
  const message = `the output has an escape in place of a character: ${text.slice(start, start + CONTEXT_LENGTH)}`;
  const check = replyWithout(call, ESCAPE_AFTER_WORD.source);
  return { kind: "garbled", tool: call.operation.name, cause: "an escape", message, ...check };
}

function suspectHalfCharacter(call: Call, text: string): Suspicion | undefined {
  if (text.isWellFormed() && !LONE_SURROGATE.test(text)) return undefined;
  const message = "the output has half of a character, which clients in other languages cannot read";
  const check = replyWithout(call, String.raw`\\ud[89ab][\da-f]{2}(?:[^\\]|\\[^u])|[\x{D800}-\x{DFFF}\x{FFFD}]`);
  return { kind: "garbled", tool: call.operation.name, cause: "a broken character", message, ...check };
}

/** Some clients read the text of a result, and others its `structuredContent`. */
function suspectTwoVersions(call: Call, texts: readonly string[]): Suspicion | undefined {
  const structured = call.reply!.result!.structuredContent;
  if (!isObject(structured) || texts.length !== 1 || texts[0] === call.text) return undefined;
  const parsed = tryParseJson(texts[0]);
  if (!isObject(parsed)) return undefined;
  const differs = (key: string): boolean =>
    typeof parsed[key] !== "object" && typeof parsed[key] === typeof structured[key] && parsed[key] !== structured[key];
  const key = Object.keys(parsed).find(differs);
  if (key === undefined) return undefined;
  const rule = `${celPath("json(reply.result.content[0].text)", [key])} == ${celPath("output", [key])}`;
  const message = `${key} is ${show(parsed[key])} in the text, and ${show(structured[key])} in structuredContent`;
  return { kind: "reads-differ", tool: call.operation.name, message, steps: [{ call, fields: { expect: { rule } } }] };
}

export const garbled: CreateDetector = ({ report }) => {
  /** A sign that we have sent ourselves may come back in any later reply. */
  let signs = SIGNS;
  return {
    onCall(call) {
      const sent = JSON.stringify(call.args);
      signs = signs.filter(([pattern]) => !pattern.test(sent));
      if (!isAccepted(call) || call.broken || call.text.length > MAX_TEXT_LENGTH) return;
      const texts = textsOf(call.reply!.result!) ?? [];
      for (const text of new Set([call.text, ...texts])) {
        report(suspectSign(call, text, signs) ?? suspectHalfCharacter(call, text));
      }
      if (ESCAPE_AFTER_WORD.test(call.text)) report(suspectEscapes(call));
      report(suspectTwoVersions(call, texts));
    },
  };
};
