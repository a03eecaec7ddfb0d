/** The words in which languages and SDKs report their own errors. JavaScript and RE2 read each pattern alike. */
import type { Call } from "../../call.ts";
import { pythonException } from "./python_traceback.ts";

export const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"));

/** An SDK has found the tool's own result to be invalid. */
export const INVALID_OUTPUT = anyOf(
  /Output validation error|Invalid tools\/call result|[Ss]tructured content does not match/,
  /validating tool output|marshaling output|validation errors? for \w+Output\b/,
);

/** An SDK has found the arguments to be invalid. */
export const INVALID_INPUT = anyOf(
  /Input validation error|Invalid arguments for tool|validating "arguments"|json: cannot unmarshal/,
  /validation errors? for (?:\w+Arguments|call\[)/,
);

/** A validator's complaint about a type or a missing name. No rule that a schema cannot express reads like this. */
export const WRONG_SHAPE =
  /[Ee]xpected \w+, received|\bRequired\b|Field required|Missing required|required propert|missing properties|Input should be a valid (?:string|integer|number|list|dictionary|boolean)|Unrecognized key|Unexpected keyword|Invalid discriminator|cannot unmarshal/;

/** What a language says of a mistake in a program. No author writes these. */
const LANGUAGE_ERROR = anyOf(
  // JavaScript
  /Cannot (?:read|set) propert(?:y|ies) .{0,40}(?:undefined|null)|Cannot destructure property|Cannot convert undefined or null/,
  /[\w.)\]] is not (?:a function|iterable|a constructor)|Maximum call stack size|Invalid (?:time value|array length|string length|count value)/,
  /Converting circular structure|Do not know how to serialize a BigInt|Reduce of empty array|Assignment to constant variable/,
  /(?:undefined|null) is not an object|Cannot access '\w+' before initialization|Cannot use 'in' operator|URI malformed/,
  /digits argument must be between|Cannot mix BigInt|argument must be of type \w+.{0,80}Received/,
  // Python
  /'\w+' object (?:has no attribute|is not (?:subscriptable|iterable|callable)|cannot be interpreted)|unsupported operand type/,
  /(?:list|string|tuple) index out of range|not supported between instances of|(?:division|modulo) by zero|unhashable type/,
  /is not JSON serializable|can only concatenate|name '\w+' is not defined|cannot access local variable|codec can't (?:en|de)code/,
  /offset-naive and offset-aware|(?:arg is an empty sequence|iterable argument is empty)|values to unpack|maximum recursion depth/,
  /\(\) (?:got an unexpected keyword|missing \d+ required|takes \d+ positional)|changed size during iteration|int too large to convert/,
  // Go, Java and Rust
  /runtime error: |interface conversion: |assignment to entry in nil map|panic recovered|json: unsupported (?:value|type)/,
  /NullPointerException|ClassCastException|IndexOutOfBoundsException|panicked at /,
);

/** The same, for errors that an author may also raise on purpose, or catch and pass on as the reason for a refusal. */
const AMBIGUOUS_ERROR = anyOf(
  /Invalid regular expression: |unterminated (?:subpattern|character set)|nothing to repeat|bad escape|missing \), unterminated/,
  /(?:near "[^"]*"|fts5): syntax error|unrecognized token: |no such column: |Incorrect number of bindings|Error binding parameter/,
  /^\w+ is not defined$|Invalid isoformat string|invalid literal for int|day is out of range|date value out of range|(?:NOT NULL|FOREIGN KEY|UNIQUE|CHECK) constraint failed/,
);

/** What an SDK or a catch-all puts before an exception's own text. Any other words show that the author expected it. */
const WRAPPER =
  /^(?:MCP error -?\d+: |Error (?:executing|calling) tool \S+ |(?:Internal|Unexpected|Unknown|Tool)(?: server)? error:? |\w*Error: |panic: )*/i;

const PYTHON_MISTAKES =
  /^(?:Type|Key|Index|Attribute|Name|UnboundLocal|ZeroDivision|Overflow|Recursion|Assertion|Unicode\w+|sqlite3\.(?:Programming|Interface)|decimal\.\w+)(?:Error|Operation)\b|^StopIteration/;

export const STACK_TRACE =
  /Traceback \(most recent call last\):|\n\s+at .*[^\s]:\d+:\d+\)?\n\s+at |goroutine \d+ \[running\]|\n\s+at [\w.$]+\(\w+\.java:\d+\)/;

/** The Python SDK says no more than this of an exception. */
export const MASKED =
  /^Error (?:executing|calling) tool \S+$|^Error (?:reading|creating) resource (?:from template )?\S+$/;

/** `isCertain` where no author can have meant it. `pattern` finds it in the reply, and is absent where only stderr shows it. */
export type Exception = { text: string; isCertain: boolean; pattern?: string };

export function exceptionOf({ text, stderr, args }: Call): Exception | undefined {
  const bare = text.slice(0, 2000).replace(WRAPPER, "");
  const found = LANGUAGE_ERROR.exec(bare) ?? AMBIGUOUS_ERROR.exec(bare);
  if (found && !JSON.stringify(args).includes(found[0])) {
    const opening = bare.slice(0, found.index).replace(/\(\.\.\.\)|\(intermediate value\)/g, "");
    // After "Search failed: " it may be the server's mistake, or one in a script that the tool ran.
    const isPassedOn = opening.includes(": ");
    const isQuoted = /["`(]/.test(opening);
    const isMistake = LANGUAGE_ERROR.test(bare);
    if (!isQuoted && (isMistake || !isPassedOn)) {
      return { text: bare.split("\n")[0], isCertain: isMistake && !isPassedOn, pattern: found[0] };
    }
  }
  const python = pythonException(stderr);
  if (!python) return undefined;
  const isMistake = PYTHON_MISTAKES.test(python.line) && !python.wasRaised;
  if (isMistake || LANGUAGE_ERROR.test(python.line)) return { text: python.line, isCertain: true };
  return MASKED.test(text) ? { text: python.line, isCertain: false } : undefined;
}

/** Whether another detector has the better explanation of this refusal. */
export function isExplained(call: Call): boolean {
  return INVALID_OUTPUT.test(call.text) || INVALID_INPUT.test(call.text) || MASKED.test(call.text) ||
    exceptionOf(call) !== undefined;
}
