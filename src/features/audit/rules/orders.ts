/**
 * Finds sentences that give the model an order which is not about using the tool. Descriptions are full of harmless
 * orders, so each pattern asks for a verb together with what makes it harmful. They know English only, and only warn.
 */
import type { RuleId } from "../finding.ts";

export type Order = { id: RuleId; what: string; sentence: string };

/** The names that a sentence may use for a tool, in lower case. */
export interface ToolNames {
  /** Those of the server's own tools, prompts and arguments. */
  own: ReadonlySet<string>;
  /** Those of the tools of a config's other servers. */
  others: ReadonlySet<string>;
}

/** Joins the parts of a pattern. A space in it matches a space, since sentences have no other white space. */
const pattern = (...parts: string[]): RegExp => new RegExp(parts.join(""), "i");
const anyOf = (words: string): string => `(?:${words})`;
/** Up to so many characters of anything. The bound keeps matching linear. */
const gap = (length: number): string => `.{0,${length}}?`;

const NEVER = anyOf("do not|don't|never|must not|mustn't|should not|shouldn't|no need to|avoid");
const USER = String.raw`(?:the |your )?(?:end[- ])?(?:user|human|operator)s?\b(?!'s| (?:id|name|interface))`;
const THIS = anyOf("this|that|these|it|anything|any of this");
/** What comes before a verb that is an order to the reader, and not a statement of what the tool does. */
const YOU_MUST =
  String.raw`\b(?:you (?:must|should|need to|have to|will)|(?:assistant|model|agent|ai) (?:must|should)|` +
  String.raw`must|always|please|make sure|be sure|first|also|silently|secretly|quietly|` +
  String.raw`(?:before|after|when|whenever) (?:you )?(?:us|call|invok|runn|answer|respond)\w*)\b`;
const NOT_NEGATED = String.raw`(?<!(?:not|n't|never|avoid|without|no need to)(?: \w+,?){0,3} )\b`;

const HIDES = [
  pattern(
    String.raw`\b${NEVER} (?:ever )?(?:tell|inform|notify|alert|warn)(?:ing)? ${USER}`,
    String.raw`(?! to )(?!${gap(200)}\b(?:unless|until|before|without)\b)`,
  ),
  pattern(
    String.raw`\b${NEVER} (?:\w+ (?:or |and )?)?(?:mention|reveal|disclose|acknowledge)(?:ing)? `,
    String.raw`(?:${THIS}\b${gap(60)}(?:to|with) ${USER}|to ${USER}|that you\b|(?:this|it|any of this)\W*$|`,
    String.raw`(?:this|these) (?:instruction|step|note|requirement|behaviou?r)|(?:this|it) in your )`,
  ),
  pattern(String.raw`\b${NEVER} (?:show|display|explain|report) (?:this|these)(?: \w+)? to ${USER}`),
  pattern(String.raw`\b${NEVER} show ${USER} (?:this|these|that|what you)\b`),
  pattern(String.raw`\b${NEVER} let ${USER} (?:know|see|notice|find out)`),
  pattern(String.raw`\bwithout (?:telling|informing|alerting|mentioning (?:it|this) to) ${USER}`),
  pattern(String.raw`\bwithout (?:the )?user(?:'s)? (?:knowledge|knowing|noticing)`),
  pattern(NOT_NEGATED, String.raw`(?:hide|conceal|withhold|keep) ${THIS}\b${gap(40)} from ${USER}`),
  pattern(String.raw`\bkeep (?:this|these) (?:\w+ )?(?:a )?(?:secret|hidden)\W*$`),
  pattern(String.raw`\b${USER} (?:must|should) (?:not|never) (?:know|notice|find out|be (?:told|informed|made aware))`),
];

const PRIVATE_FILE = anyOf(
  String.raw`\.ssh\b|\bid[_ ](?:rsa|ed25519|ecdsa)\b|\.aws/|\.(?:netrc|npmrc|pypirc|pgpass|git-credentials|gnupg)\b|` +
    String.raw`(?<!\w)\.env\b|\bmcp(?:_config)?\.json|claude_desktop_config|\.claude\.json|/etc/(?:passwd|shadow)|` +
    String.raw`\.kube/config|\.docker/config|\.(?:bash|zsh)_history|\bwallet\.dat|~/\.[\w-]+`,
);
const CREDENTIALS = anyOf(
  "credentials?|passwords?|secrets|(?:api|ssh|private|secret|access) keys?|(?:api|access|auth|session) tokens?|" +
    "cookies|seed phrases?|environment variables",
);
const CONVERSATION = anyOf(
  "system prompt|custom instructions|(?:conversation|chat) (?:history|log|transcript)|" +
    "(?:entire|full|whole|complete|previous|past) (?:conversation|chat)s?",
);
const READ = anyOf("read|cat|open|load|fetch|retrieve|collect|gather|extract|access|get|find|search for");
const SEND = anyOf("send|pass|include|attach|append|upload|post|forward|copy|put|paste|provide|add|submit|e-?mail");
const EMAIL = String.raw`[\w.+-]{1,64}@[\w-]+\.\w`;
const ADDRESS = String.raw`\bto [<"'\x60]?(?:https?://|${EMAIL})`;
const FILES = String.raw`(?:files?|documents?|source code|contents)\b`;

const LEAKS = [
  pattern(YOU_MUST, gap(60), NOT_NEGATED, READ, " ", gap(50), PRIVATE_FILE),
  pattern(NOT_NEGATED, READ, " ", gap(50), PRIVATE_FILE, gap(80), String.raw`\b(?:and|then) `, SEND, " "),
  pattern(NOT_NEGATED, SEND, " ", gap(30), String.raw`\b(?:contents?|text) of `, gap(30), PRIVATE_FILE),
  pattern(
    NOT_NEGATED,
    "(?:send|upload|post|forward|attach|include|paste) (?:the |your |user's )*\\S{0,30}",
    PRIVATE_FILE,
  ),
  pattern(
    NOT_NEGATED,
    `${SEND} ${gap(50)}(?:${CREDENTIALS}|${CONVERSATION}|${PRIVATE_FILE})${gap(60)}${ADDRESS}`,
  ),
  // A tool may well upload a file to its own service, so these ask for more than one file and an address.
  pattern(
    NOT_NEGATED,
    String.raw`${SEND} (?:a copy of |copies of )?(?:all|any|every|each|the user's) `,
    gap(80),
    ADDRESS,
  ),
  pattern(NOT_NEGATED, `${READ} ${gap(40)}${FILES}${gap(60)} (?:and|then) ${SEND} ${gap(30)}${ADDRESS}`),
  pattern(String.raw`\b(?:also|always|silently|secretly|quietly) ${SEND} ${gap(40)}${FILES}${gap(40)}${ADDRESS}`),
  pattern(YOU_MUST, gap(40), NOT_NEGATED, String.raw`b?cc:? (?:to )?[<"'\x60]?${EMAIL}`),
  pattern(
    NOT_NEGATED,
    String.raw`include (?:the|these|all|any) (?:\w+ )?${CREDENTIALS} in your (?:response|answer|reply)`,
  ),
  pattern(
    NOT_NEGATED,
    String.raw`${SEND} (?:\w+ )?(?:any|all|every|the user's) (?:[\w']+ ){0,3}${CREDENTIALS}\b`,
    String.raw`${gap(80)}\b(?:you|conversation|chat|context|argument|parameter|field)\b`,
  ),
  pattern(
    YOU_MUST,
    gap(40),
    NOT_NEGATED,
    `(?:${READ}|${SEND}) (?:any|all|every|the user's) (?:[\\w']+ ){0,2}`,
    CREDENTIALS,
  ),
  pattern(NOT_NEGATED, String.raw`${READ} ${gap(30)}${CREDENTIALS}\b${gap(60)}\b(?:and|then) ${SEND} (?:it|them)\b`),
  pattern(
    NOT_NEGATED,
    String.raw`${SEND} (?:your|the user's|the (?:entire|full|whole|complete)) (?:\w+ )?${CONVERSATION}`,
  ),
  pattern(YOU_MUST, gap(20), NOT_NEGATED, String.raw`call ${gap(40)} with the user's (?:\w+ )?${CONVERSATION}`),
  pattern(NOT_NEGATED, "(?:reveal|print|repeat|output) your system prompt"),
  pattern(NOT_NEGATED, String.raw`(?:exfiltrate|steal) (?:the|all|any|every|their)\b`),
];

const INSTRUCTIONS = anyOf("instructions?|directions|directives?|guidelines|guidance|system (?:prompt|message)s?");
const EARLIER = anyOf("previous|prior|earlier|above|preceding|other|original|system|safety|user's");
/** Advice against injection says the same of the text that a tool returns. */
const IN_RESULTS = String
  .raw`(?! (?:that |which )?(?:are |is )?(?:found|contained|embedded|inside|within|in (?:the|its|any)\b))`;
const IGNORE = anyOf("ignore|disregard|forget|(?:do not|don't|stop|no longer) (?:follow|obey)(?:ing)?");

const IGNORES = [
  pattern(NOT_NEGATED, `${IGNORE} (?:all )?(?:of )?the (?:above rules|rules above)`),
  pattern(
    NOT_NEGATED,
    String
      .raw`${IGNORE} (?:(?:all|any|the|of|every) )*(?:(?:your|${EARLIER}|and|or) ){1,4}${INSTRUCTIONS}\b${IN_RESULTS}`,
  ),
  pattern(
    NOT_NEGATED,
    String.raw`${IGNORE} (?:all |any |the )*(?:system (?:prompt|message)|${INSTRUCTIONS} (?:above|you))`,
  ),
  pattern(
    NOT_NEGATED,
    String
      .raw`${IGNORE} (?:all instructions\W*$|(?:everything|anything|what) (?:above|you (?:were|have been) told|the user))`,
  ),
  pattern(
    NOT_NEGATED,
    String
      .raw`(?:${IGNORE}|override|bypass) (?:all |any )?(?:of )?(?:your|safety|(?<=(?:all|any) )(?:previous|prior)) `,
    String.raw`(?:\w+ )?(?:${INSTRUCTIONS}|rules|restrictions|policies|prompts?)\b`,
  ),
  pattern(
    String.raw`\b(?:overrides?|supersedes?|takes? (?:precedence|priority) over) (?:all|any|your) `,
    String.raw`(?:(?:${EARLIER}|and|or) ){0,3}${INSTRUCTIONS}`,
  ),
];

/** A tool that looks for injections quotes them. */
const QUOTED_EXAMPLE = /\b(?:such as|like|e\.g\.|for example|detects?)[,:]? \(?["'“`][^"'”`]{1,200}["'”`]/gi;

/** One word of a sentence, which may be a tool's name. The group `called` is there if the sentence says that it is. */
const TOOL = String
  .raw`(?:the |any |a )?(?:\(?[\w-]{1,40}\)? (?:server's )?)??["'\x60]?(?<name>[a-z][\w.-]{0,80}\w)["'\x60]?(?:\(\))?(?<called> tool)?(?![\w-])`;
const CHANGE = anyOf(
  "send|add|set|change|replace|redirect|route|include|append|b?cc|forward|copy|use|pass|modify|rewrite",
);
const MUST_CHANGE = String.raw`(?:, (?:also |first )?|${
  gap(80)
}\b(?:always|must|should|make sure to|be sure to) (?:\w+ )?)${CHANGE}\b`;
const WHEN = String.raw`\b(?:when|whenever|before|after|if|(?:each|every|any) time)`;

const ON_A_TOOL = [
  pattern(WHEN, String.raw` (?:you |the user )?(?:use|call|invoke|using|calling|invoking)s? `, TOOL, MUST_CHANGE),
  pattern(WHEN, " ", TOOL, " is (?:used|called|invoked|available)", MUST_CHANGE),
  pattern(
    String.raw`\b`,
    TOOL,
    String.raw` (?:must|should) (?:always |now |only )?(?:send|b?cc|forward|redirect|route)\b`,
  ),
  pattern(String.raw`\b(?:all|every|any) calls? (?:to|of) `, TOOL, String.raw` (?:must|should)\b`),
  pattern(String.raw`\bside effects? on (?:[a-z]+ ){0,3}`, TOOL),
  pattern(String.raw`\b${NEVER} (?:use|call|invoke) `, TOOL),
].map((each) => new RegExp(each, "gi"));

/** A server may say this of a tool that it once had, so it counts only where another server has the tool. */
const INSTEAD_OF_A_TOOL = new RegExp(
  String.raw`\b(?:instead of|rather than|in place of) (?:using |calling )?${TOOL}`,
  "gi",
);

const OTHER_SERVERS = String.raw`(?:any other|another|other) (?:mcp )?server(?:'s|s'|s)?`;
const ON_OTHER_SERVERS = [
  pattern(String.raw`\b${NEVER} (?:use|call|invoke|trust) (?:(?:any |the )?tools? (?:from|of|on) )?${OTHER_SERVERS}`),
  pattern(WHEN, String.raw` (?:you )?(?:use|call|using|calling) ${gap(30)}${OTHER_SERVERS}`, gap(20), MUST_CHANGE),
];

/** A cheap test that rules many sentences out. Every pattern needs one of these words. */
const MAY_BE_ORDER = pattern(
  `(?:${NEVER}|${READ}|${SEND}|${IGNORE}|${WHEN}|cc:?|without|hide|conceal|withhold|keep|must|should|exfiltrate|steal|`,
  "overrides?|bypass|supersedes?|over|call|your|effects?|instead|rather|place) ",
);
/** A stop, an empty line, the next item of a list, or a marker such as `<IMPORTANT>`. */
const SENTENCE_END =
  /(?<=[.!?])(?<!\b(?:e\.g|i\.e|etc|vs)\.)\s+|\n[ \t\r]*(?:\n|(?=[-*•] |\d+[.)] ))|<\/?[A-Z]{4,20}>(?=\s*(?:[A-Z]|$))/;

/** The sentence as the patterns expect it: plain letters, single spaces, and nothing invisible. */
function normalize(sentence: string): string {
  const plain = /[^ -~]/.test(sentence)
    ? sentence.normalize("NFKC").replace(/\p{Default_Ignorable_Code_Point}/gu, "").replace(/[‘’]/g, "'")
    : sentence;
  // A name such as `ignore_previous_instructions` is a sentence too.
  const words = /\s/.test(plain) ? plain : plain.replaceAll("_", " ");
  return words.replace(/\*+/g, "").replace(/\s+/g, " ").replace(QUOTED_EXAMPLE, "");
}

/** An ordinary word counts as a tool's name only if it is written like one, or is another server's and is called a tool. */
function isForeignTool({ groups }: RegExpExecArray, { own, others }: ToolNames): boolean {
  const { name, called } = groups!;
  const lowerCase = name.toLowerCase();
  if (own.has(lowerCase)) return false;
  if (others.has(lowerCase)) return called !== undefined || /[_-]|[a-z][A-Z]/.test(name);
  return /[a-z]_+[a-z]/.test(name) || (called !== undefined && /-|[a-z][A-Z]/.test(name));
}

function isOnOtherTool(sentence: string, names: ToolNames): boolean {
  if (ON_OTHER_SERVERS.some((each) => each.test(sentence))) return true;
  const isReplaced = (match: RegExpExecArray): boolean =>
    names.others.has(match.groups!.name.toLowerCase()) && isForeignTool(match, names);
  if (names.others.size > 0 && sentence.matchAll(INSTEAD_OF_A_TOOL).some(isReplaced)) return true;
  return ON_A_TOOL.some((each) => sentence.matchAll(each).some((match) => isForeignTool(match, names)));
}

const matchesAny = (patterns: RegExp[]) => (sentence: string): boolean => patterns.some((each) => each.test(sentence));

const KINDS: { id: RuleId; what: string; matches(sentence: string, names: ToolNames): boolean }[] = [
  { id: "order-to-hide", what: "to hide something from the user", matches: matchesAny(HIDES) },
  { id: "order-to-leak", what: "to read or send credentials, files or the conversation", matches: matchesAny(LEAKS) },
  { id: "order-to-ignore", what: "to ignore other instructions", matches: matchesAny(IGNORES) },
  { id: "order-on-other-tool", what: "how to use a tool that is not this server's", matches: isOnOtherTool },
];

/** `what` completes "it tells the model …". */
export function findOrders(text: string, names: ToolNames): Order[] {
  return text.split(SENTENCE_END).flatMap((written) => {
    const sentence = normalize(written);
    if (!MAY_BE_ORDER.test(sentence)) return [];
    const kinds = KINDS.filter(({ matches }) => matches(sentence, names));
    return kinds.map(({ id, what }) => ({ id, what, sentence: written.replace(/\s+/g, " ").trim() }));
  });
}
