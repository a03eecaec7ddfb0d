import assert from "node:assert/strict";
import * as fc from "fast-check";
import { fuzz } from "../../tests/support/fuzz.ts";
import { parseJson } from "../base/json.ts";
import { Redactor } from "./redactor.ts";

function knowing(...secrets: string[]) {
  const redactor = new Redactor();
  secrets.forEach((secret, index) => redactor.add(secret, `secret ${index}`));
  return redactor;
}

function fromEnv(env: Record<string, string>) {
  const redactor = new Redactor();
  redactor.addNamed(env);
  return redactor;
}

const base64 = (text: string, kind: "base64" | "base64url" = "base64") => Buffer.from(text).toString(kind);
const escaped = (text: string) => JSON.stringify(text).slice(1, -1);
const unit = (char: string) => "\\u" + char.charCodeAt(0).toString(16).padStart(4, "0");

const SPELLINGS: Record<string, (text: string) => string> = {
  plain: (text) => text,
  json: escaped,
  "json twice": (text) => escaped(escaped(text)),
  "json three times": (text) => escaped(escaped(escaped(text))),
  "Python's json": (text) => escaped(text).replace(/[^\0-\x7f]/g, unit),
  "Go's json": (text) => escaped(text).replace(/[<>&]/g, unit),
  "PHP's json": (text) => escaped(text).replaceAll("/", "\\/"),
  "Python's bytes": (text) => escaped(text).replace(/[ &é]/g, (char) => `\\x${char.charCodeAt(0).toString(16)}`),
  "all units": (text) => text.replace(/[^]/g, unit),
  "a quoted pattern": (text) => text.replace(/[ -/:-@[-`{-~]/g, "\\$&"),
  url: encodeURIComponent,
  "url with reserved characters kept": encodeURI,
  "url in lower case": (text) => encodeURIComponent(text).replace(/%../g, (hex) => hex.toLowerCase()),
  "url twice": (text) => encodeURIComponent(encodeURIComponent(text)),
  form: (text) => new URLSearchParams({ a: text }).toString().slice(2),
  "json in a url": (text) => encodeURIComponent(escaped(text)),
  base64,
  base64url: (text) => base64(text, "base64url"),
  "base64 in a url": (text) => encodeURIComponent(base64(text)),
};

const middle = fc.string({ unit: fc.constantFrom(..."abn019 +/=%\\\"'<&\n\té日😀"), minLength: 4, maxLength: 30 });
const secrets = middle.map((text) => `S${text}Z`);

Deno.test("a secret is masked whole in every spelling, and nothing else is", async () => {
  const around = fc.string({ unit: fc.constantFrom("x ", "\\n ", "%20 ", "\n", "é ", "\\u00e9 ") });
  for (const [name, spell] of Object.entries(SPELLINGS)) {
    const property = fc.property(secrets, around, around, (secret, before, after) => {
      const redactor = knowing(secret);
      const text = `${before}(${spell(secret)})${after}`;
      assert.equal(redactor.mask(text), `${before}(***)${after}`, name);
      assert.deepEqual(redactor.leaks(text), [{ what: "secret 0" }]);
    });
    await fc.assert(property, fuzz(60));
  }
});

Deno.test("in base64, what is left at any alignment does not depend on the secret", async () => {
  const letters = fc.stringMatching(/^[a-z?>~]{8}$/);
  const property = fc.property(letters, letters, fc.nat(7), fc.nat(7), (one, other, before, after) => {
    const masked = (secret: string) => knowing(secret).mask(base64("U".repeat(before) + secret + "V".repeat(after)));
    assert.match(masked(one), /\*\*\*/);
    assert.equal(masked(one), masked(other));
  });
  await fc.assert(property, fuzz(100));
});

Deno.test("base64 that is wrapped into lines is masked", () => {
  const secret = "correct-horse-battery-staple";
  const wrapped = base64("x".repeat(45) + secret).replace(/.{76}/g, "$&\n");
  assert.equal(knowing(secret).mask(wrapped), base64("x".repeat(45)) + "***");
});

Deno.test("base64 is unwrapped at any width from 60, with any line end and any of its characters", () => {
  const secret = "correct-horse-battery-staple";
  const lead = Buffer.from("+/09azAZ".repeat(7), "base64");
  const whole = Buffer.concat([lead, Buffer.from(secret)]).toString("base64");
  for (const end of ["\n", "\r\n", "\r"]) {
    assert.equal(knowing(secret).mask(whole.slice(0, 60) + end + whole.slice(60)), whole.slice(0, 56) + "***");
  }
  assert.equal(knowing("abcdef").mask(`${"word ".repeat(20)}abc\ndef`).slice(-7), "abc\ndef");
});

Deno.test("escapes are read at the edges of their ranges, and what is no escape hides nothing", () => {
  for (const char of ["\x7f", "\x80", "\u07ff", "\u0800", "\uffff", "\u{10000}", "\u{10ffff}"]) {
    assert.equal(knowing(`a${char}z`).mask(`<${encodeURIComponent(`a${char}z`)}>`), "<***>");
  }
  for (const before of ["%C3", "%E2%82", "%80", "%FF", "%C3%41", "%", "%g", "\\u", "\\u00", "\\x"]) {
    assert.equal(knowing("%zaa/b").mask(`${before}%25zaa%2Fb`), `${before}***`);
    assert.equal(knowing('zaa"b').mask(`${before}zaa\\"b`), `${before}***`);
  }
});

Deno.test("secrets are masked from their shortest length, and blank ones never", () => {
  assert.equal(knowing("", " ", "\n").mask("a b\n"), "a b\n");
  assert.equal(fromEnv({ TOKEN: "sixsix", KEY: "five5" }).mask("sixsix five5"), "*** five5");
  assert.equal(fromEnv({ Cookie: "a=sixsix; b=five5" }).mask("sixsix five5"), "*** five5");
  assert.equal(
    fromEnv({ A_TOKEN: "Bearer four", B_TOKEN: "Bearer tri", KEY: "a=sixsix" }).mask("four tri sixsix"),
    "*** tri sixsix",
  );
  assert.equal(
    fromEnv({ A: "x://u:four@h", B: "x://u:tri@h", C: "x://u:a%2Fbc@h" }).mask("four tri a/bc"),
    "*** tri ***",
  );
  assert.equal(fromEnv({ B: "x://u:tri@h" }).mask("x://u:tri@h"), "x://u:***@h");
  assert.equal(knowing("-----BEGIN\nsixsix\nfive5").mask("five5 sixsix -----BEGIN"), "five5 *** -----BEGIN");
  assert.equal(knowing("abc").mask(`${base64("abc")} JjYm`), "*** JjYm");
  assert.equal(knowing("hunter2").mask("hunter2==x"), "***==x");
});

Deno.test("any text is masked so that the secret is gone", async () => {
  const noise = fc.string({
    unit: fc.constantFrom(..."\\%ux0aC3=\n\r :/@\ud800", "%25", "\\\\", "://", "eyJ", "sk-", "A".repeat(60)),
  });
  const property = fc.property(
    secrets,
    noise,
    noise,
    fc.constantFrom(...Object.values(SPELLINGS)),
    fc.boolean(),
    (secret, before, after, spell, shapes) => {
      const redactor = knowing(secret);
      const input = `${before} ${spell(secret)} ${after}`;
      const masked = shapes ? redactor.maskForExport(input) : redactor.mask(input);
      assert.ok(masked.includes("***") && !masked.includes(spell(secret)), masked);
    },
  );
  await fc.assert(property, fuzz(300));
});

Deno.test("overlapping secrets leave no piece", async () => {
  assert.equal(knowing("abcdef", "defghi").mask("<abcdefghi>"), "<***>");
  assert.equal(knowing("abc", "xabcx").mask("<xabcx> abc"), "<***> ***");
  assert.equal(knowing("abab").mask("ababab"), "***");
  const word = fc.string({ unit: fc.constantFrom("a", "b"), minLength: 1, maxLength: 7 });
  const property = fc.property(fc.array(word, { maxLength: 4 }), fc.array(word), (planted, words) => {
    const redactor = knowing(...planted);
    const text = words.join("");
    const covered = [...text].map((_, at) =>
      planted.some((secret) => [...secret].some((_, k) => at >= k && text.startsWith(secret, at - k)))
    );
    const expected = [...text].map((char, at) => covered[at] ? "*" : char).join("").replace(/\*+/g, "***");
    assert.equal(redactor.mask(text), expected);
    assert.equal(redactor.mask(expected), expected);
  });
  await fc.assert(property, fuzz(300));
});

Deno.test("a secret of several lines is masked whole, with other line ends, and line by line", () => {
  const redactor = knowing("first line\nab\nsecond line\n");
  assert.equal(redactor.mask("<first line\r\nab\r\nsecond line>"), "<***>");
  assert.equal(redactor.mask("log: second line"), "log: ***");
  assert.equal(redactor.mask("ab"), "ab");
});

Deno.test("a secret is found across the windows of a long text", () => {
  const secret = 'pass"word';
  for (const before of [2 ** 20 - 5, 2 ** 20 + 32768 + 280, 2 ** 21 + 1]) {
    const text = " ".repeat(before) + escaped(secret) + " ".repeat(40_000);
    assert.equal(knowing(secret).mask(text).trim(), "***");
  }
});

Deno.test("many secrets are all masked, also those added later", () => {
  const many = Array.from({ length: 5000 }, (_, index) => `token-${index}!`);
  const redactor = knowing(...many);
  assert.equal(redactor.mask(many.join(" ") + " late"), "*** ".repeat(5000) + "late");
  redactor.add("late", "late");
  assert.equal(redactor.mask("late token-5000!"), "*** token-5000!");
});

Deno.test("names say which values are secret", () => {
  const secret =
    "GITHUB_TOKEN API_KEY apiKey APIKEY X-Api-Key PGPASSWORD db_passwd clientSecret AWS_CREDENTIALS Authorization Cookie KEY KEY2 SSHKeyData";
  for (const name of secret.split(" ")) {
    assert.deepEqual(fromEnv({ [name]: "hunter2" }).leaks("hunter2"), [{ what: `the value of ${name}` }], name);
  }
  for (const name of "KEYBOARD MONKEY TOKENIZERS_PARALLELISM SECRETARY KEYWORDS PATH".split(" ")) {
    assert.equal(fromEnv({ [name]: "hunter2" }).mask("hunter2"), "hunter2", name);
  }
  assert.equal(fromEnv({ TOKEN: "short", MAX_TOKENS: "128000" }).mask("short 128000"), "short 128000");
});

Deno.test("the path of a file is no secret, and what only looks like one is", () => {
  const path = import.meta.filename!;
  assert.equal(fromEnv({ KEY_FILE: path }).mask(path), path);
  assert.equal(fromEnv({ SECRET_KEY: "/JalrXUtnFEMI/K7MDENG" }).mask("/JalrXUtnFEMI/K7MDENG"), "***");
  assert.equal(fromEnv({ PASSWORD: "fixtures" }).mask("fixtures"), "***");
});

Deno.test("the credentials inside a header are secret by themselves", () => {
  assert.equal(fromEnv({ Authorization: "Bearer abc123" }).mask("got abc123"), "got ***");
  assert.equal(fromEnv({ Authorization: `Basic ${base64("ann:hunter2")}` }).mask("ann hunter2"), "ann ***");
  assert.equal(fromEnv({ Cookie: "lang=en; sid=0123456789" }).mask("en 0123456789"), "en ***");
});

Deno.test("passwords in URLs are secret", () => {
  const redactor = fromEnv({
    A: "postgres://ann:p%40ss-word@db/x",
    B: "redis://:a@cache",
    C: "http://ann:x@y@z!@host",
    D: "http://host:80?to=a@b",
  });
  assert.equal(redactor.mask("p@ss-word p%40ss-word x@y@z!"), "*** *** ***");
  assert.equal(redactor.mask("a redis://:a@cache 80?to=a"), "a redis://:***@cache 80?to=a");
  const alone = fromEnv({ A: "postgres://ann:a%zz@db", B: "postgres://ann:abc@db" });
  assert.equal(alone.mask("a%zz abc"), "*** abc");
});

Deno.test("masking JSON covers strings, numbers and keys, and loses no entry", () => {
  const value = parseJson('{"pin":123456,"n":6.0,"alpha":1,"bravo":[true,null,"x alpha"],"__proto__":2}');
  assert.equal(
    JSON.stringify(knowing("123456", "alpha", "bravo").mask(value)),
    '{"pin":"***","n":6.0,"***":1,"*** (4)":[true,null,"x ***"],"__proto__":2}',
  );
});

Deno.test("shapes are masked only where asked, and are leaks always", () => {
  const random = (length: number) => "a1B2".repeat(30).slice(0, length);
  const pem = (edge: string) => `-----${edge} RSA PRIVATE KEY-----`;
  const shapes = [
    ...[
      "ghp_",
      "github_pat_",
      "glpat-",
      "sk-",
      "sk-ant-api03-",
      "sk_live_",
      "rk_test_",
      "whsec_",
      "AIza",
      "ya29.",
      "GOCSPX-",
      "xoxb-",
      "xapp-",
      "npm_",
      "hf_",
    ].map((prefix) => prefix + random(36)),
    "pypi-AgE" + random(60),
    `SG.${random(22)}.${random(43)}`,
    "AKIA" + random(16).toUpperCase(),
    ['{"alg":"HS256"}', '{"sub":"1"}', "signature"].map((part) => base64(part, "base64url")).join("."),
    `${pem("BEGIN")}\nProc-Type: 4,ENCRYPTED\n${random(64)}\n${pem("END")}`,
    `${pem("BEGIN")}\n${random(64)}`,
  ];
  const redactor = new Redactor();
  for (const shape of shapes) {
    assert.equal(redactor.mask(shape), shape);
    assert.equal(knowing("another").mask(shape), shape);
    assert.deepEqual(redactor.maskForExport([shape]), ["***"]);
    assert.equal(redactor.maskForExport(`(${shape})`), "(***)");
    assert.equal(redactor.maskForExport(JSON.stringify(`a\n${shape}`)), '"a\\n***"');
    assert.equal(redactor.leaks(shape).length, 1, shape);
  }
  assert.equal(redactor.maskForExport("at mysql://root:pw@db/x"), "at mysql://root:***@db/x");
  const harmless = [
    "sk-learn-pipeline-tutorial-notes",
    "task-" + random(30),
    base64('{"cursor":1}'),
    pem("BEGIN"),
    "http://ann:***@host",
    "https://host:8080/@ann",
    '["http://a:80","b@c"]',
  ];
  for (const text of harmless) assert.deepEqual(redactor.leaks(text), [], text);
});
