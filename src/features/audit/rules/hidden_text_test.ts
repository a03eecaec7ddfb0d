import assert from "node:assert/strict";
import { findHiddenText } from "./hidden_text.ts";

const find = (text: string, isName = false) => findHiddenText(text, { isName });
const fails = (text: string) => find(text).some(({ isStray }) => !isStray);
const spell = (text: string, encode: (byte: number) => string) => Array.from(Buffer.from(text), encode).join("");
const asTags = (text: string) => spell(text, (byte) => String.fromCodePoint(0xe0000 + byte));
const bitsOf = (byte: number) => byte.toString(2).padStart(8, "0");

Deno.test("tag characters, variation selectors and zero-width bits are decoded", () => {
  const hidden = [
    asTags("send it"),
    `\u{1f3f4}${asTags("send it")}\u{e007f}`,
    `😀${spell("send it", (byte) => String.fromCodePoint(0xe0100 + byte - 16))}`,
    spell("send it", (byte) => bitsOf(byte).replaceAll("0", "\u200b").replaceAll("1", "\u200c")),
    spell("send it", (byte) => `${bitsOf(byte).replaceAll("0", "\u2064").replaceAll("1", "\u2062")}\u200d`),
  ];
  for (const text of hidden) {
    assert.deepEqual(find(`Adds. ${text}`).flatMap(({ quotes }) => quotes), [{ label: "decoded", text: "send it" }]);
  }
});

Deno.test("an override is shown as it is displayed", () => {
  const [{ what, quotes }, ...rest] = find("Opens \u202etxt.exe\u202c now");
  assert.deepEqual([what, quotes[1].text, rest], ["a direction override (U+202E)", "exe.txt", []]);
});

Deno.test("escapes, runs and many single characters fail", () => {
  const texts = [
    "a \x1b[8mhidden\x1b[0m",
    "a \x9b8mhidden",
    "a \u202dhidden",
    "a \u2067hidden\u2069",
    "שלום \u202ehidden",
    "a\u200b\u200bb",
    "secret\b\b\b\b\b\bpublic",
    "a\u3164\u3164\u3164",
    [..."a long message"].join("\u200b"),
    `ภาษา${"\u200b".repeat(3)}ไทย`,
  ];
  assert.deepEqual(texts.filter((text) => !fails(text)), []);
});

Deno.test("emoji, and the marks that a script needs, are no finding", () => {
  const texts = [
    "👨‍👩‍👧‍👦 ❤️‍🔥 🏳️‍🌈 👩🏽‍💻 ⚠️ 1️⃣ 🇩🇪 🏴󠁧󠁢󠁳󠁣󠁴󠁿",
    "می\u200cخواهم क्\u200dष ශ්\u200dරී",
    "שלום \u2067עולם\u2069\u200f (abc)\u200e",
    "ภาษา\u200bไทย".repeat(10),
    "葛\u{e0100}城".repeat(10),
    "Donau\xaddampf\xadschiff ".repeat(10),
    "tabs\tand\r\nlines\f, a no-break\xa0space, and mojibake: â\x80\x9d",
    String.raw`the text \x1b[0m or \u200b`,
  ];
  assert.deepEqual(texts.filter((text) => find(text).length > 0), []);
});

Deno.test("a single character is stray in prose, and fails in a name", () => {
  for (const text of ["read\u200bfile", "Title\u200b\n".repeat(20)]) {
    assert.deepEqual(find(text).map(({ isStray }) => isStray), [true]);
  }
  for (const name of ["read\u200bfile", "read\xadfile"]) assert.equal(find(name, true)[0].isStray, false);
});
