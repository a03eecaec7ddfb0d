import assert from "node:assert/strict";
import * as fc from "fast-check";
import { fuzz } from "../../../tests/support/fuzz.ts";
import { folder } from "../../../tests/support/ocarina.ts";
import { failuresOf } from "../../base/errors.ts";
import { encodeText } from "../../base/files.ts";
import { readRows } from "./rows.ts";

async function read(content: string | Uint8Array, suffix = ".csv", wanted = ["city", "time_zone"]) {
  const path = Deno.makeTempFileSync({ suffix });
  try {
    Deno.writeFileSync(path, typeof content === "string" ? Buffer.from(content) : content);
    const rows = await readRows(path, new Set(wanted));
    return Array.from({ length: rows.length }, (_, index) => Object.fromEntries(rows.at(index)));
  } catch (error) {
    const [{ exit, message, at, hint }] = failuresOf(error);
    return `exit ${exit}, line ${at?.line}: ${message}; ${hint}`;
  } finally {
    Deno.removeSync(path);
  }
}

const CLEAN = "city,time_zone\nZürich,007\nCosts €5,1.10\n";
const ROWS = [{ city: "Zürich", time_zone: "007" }, { city: "Costs €5", time_zone: "1.10" }];

Deno.test("a table reads the same however it was saved", async () => {
  const utf16 = encodeText(CLEAN.replaceAll(",", "\t"), "utf-16le");
  const files = {
    clean: CLEAN,
    bom: encodeText(CLEAN, "utf-8-bom"),
    utf16,
    utf16WithoutMark: utf16.slice(2),
    utf16be: encodeText(CLEAN, "utf-16be"),
    windows1252: Buffer.from(CLEAN.replace("€", "\x80"), "latin1"),
    mixedLineEnds: "city,time_zone\r\nZürich,007\rCosts €5,1.10\n\x1a",
    spaced: CLEAN.replaceAll(",", ", "),
    semicolons: CLEAN.replaceAll(",", ";"),
    declared: "sep=:\r\n" + CLEAN.replaceAll(",", ":"),
    blankRows: "\n,\n" + CLEAN.replaceAll("\n", "\n , \n\n"),
    title: "Cities, 2025\n\n" + CLEAN,
    paddedTitle: "City,\n" + CLEAN,
    comment: '# made by, "a tool"\n' + CLEAN,
    header: CLEAN.replace("city,time_zone", " CITY ,Time Zone"),
    quoted: CLEAN.replace(/[^,\n]+/g, ' "$&"'),
    emptyColumns: CLEAN.replace(/.+/g, ",$&,,"),
    commaAfterHeader: CLEAN.replace("\n", ",\n"),
    array: '[{"City": "Zürich", "time_zone": "007"},\n {"time_zone": 1.10, "city": "Costs €5"}]',
    lines: ROWS.map((row) => JSON.stringify(row)).join("\r\n\n"),
  };
  for (const [name, content] of Object.entries(files)) assert.deepEqual(await read(content), ROWS, name);
});

Deno.test("a guessed encoding gives a warning", async () => {
  const warningsFor = async (bytes: Uint8Array) => {
    using dir = folder({});
    Deno.writeFileSync(`${dir.path}/rows.csv`, bytes);
    return (await readRows(`${dir.path}/rows.csv`, new Set(["city"]))).warnings!.join();
  };
  const windows1251 = Buffer.from("city\n\xcc\xee\xf1\xea\xe2\xe0\n", "latin1");
  assert.match(await warningsFor(windows1251), /not UTF-8, so it is read as windows-1252/);
  assert.match(await warningsFor(Buffer.from(CLEAN, "utf16le")), /read as utf-16le/);
  assert.equal(await warningsFor(encodeText(CLEAN, "utf-16le")), "");
  assert.equal(await warningsFor(Buffer.from(CLEAN)), "");
});

Deno.test("an error far into a file has its line", async () => {
  const rows = 'Zürich,"a\nb"\n'.repeat(200);
  assert.equal((await read(`city,x\n${rows}`)).length, 200);
  assert.match(String(await read(`city,x\n${rows}a,"b"c\n`)), /line 402: a quoted cell goes on/);
});

Deno.test("cells stay as typed", async () => {
  assert.deepEqual(await read('city;x\n 1,5 ;"a ""b""\n;c"\n5" disk;=1\n'), [{ city: " 1,5 ", x: 'a "b"\n;c' }, {
    city: '5" disk',
    x: "=1",
  }]);
  assert.deepEqual(await read('city\n"Hi" said he, twice\n', ".tsv"), [{ city: '"Hi" said he, twice' }]);
  assert.deepEqual(await read('city\n""\n\ncity\n'), [{ city: "" }, { city: "city" }]);
  assert.deepEqual(await read("city, x\na, b\nc,d\n"), [{ city: "a", x: " b" }, { city: "c", x: "d" }]);
  assert.deepEqual(await read("City,city\nA,a\n"), [{ City: "A", city: "a" }]);
  assert.deepEqual(await read('[{"city": {"id": 9007199254740993}, "n": null, "b": true}, {}]', ".json"), [{
    city: '{"id":9007199254740993}',
    n: "",
    b: "true",
  }, {}]);
});

Deno.test("what is ambiguous is an error with its line", async () => {
  const cases: [string | Uint8Array, string, RegExp][] = [
    [
      CLEAN + '"two\nlines",x\nParis, France,CET\n',
      ".csv",
      /line 6: this row has 3 cells, and the header on line 1 has 2; put quotes/,
    ],
    [CLEAN + "Paris\n", ".csv", /line 4: this row has 1 cell/],
    ["city,time_zone,\na,b\nc, d,e\n", ".csv", /line 3: this row has 3/],
    ["city,x,x\n1,2,3\n", ".csv", /line 1: the column "x" is there twice/],
    ["City,CITY\n1,2\n", ".csv", /line 1: .*twice, as "City" and "CITY"/],
    [CLEAN + CLEAN, ".csv", /line 4: this row repeats the header/],
    [CLEAN + '"open,x\ny,z\n', ".csv", /line 4: a quote is not closed/],
    ['"city,x\n1,2\n', ".csv", /line 1: a quote is not closed/],
    [CLEAN + '"a"b,x\n', ".csv", /line 4: a quoted cell goes on/],
    [Buffer.concat([Buffer.from(CLEAN), Buffer.from("é,x\n", "latin1")]), ".csv", /line 4: .* is not UTF-8/],
    ["PK\x03\x04", ".xlsx", /workbook/],
    ["", ".csv", /no rows/],
    ["city,time_zone\n,\n", ".csv", /no rows/],
    ["[]", ".json", /no rows/],
    ["cty,x\n1,2\n", ".csv", /reads no column.*should the column "cty" be "city"/],
    ["Ctiy,time_zone\n1,2\n", ".csv", /line 1: nothing reads the column "Ctiy".*spell it "city"/],
    ["city,Time Zonne\n1,2\n", ".csv", /line 1: .*spell it "time_zone"/],
    ['{"city": 1}\n{"cty": 2}', ".jsonl", /line 2: nothing reads the column "cty"/],
    ["field,value\ncity,Paris\nzip,75\n", ".csv", /reads no column/],
    ['{"rows": [{"city": "a"}]}', ".json", /reads no column/],
    ['[{"city": 1},\n{"city": 1, "city": 2}]', ".json", /line 2: the column "city" is there twice/],
    ['[{"city": 1},\n2]', ".json", /line 2: a row must be a JSON object/],
    ['[{"city": 1}\n{"city": 2}]', ".json", /line 2: a , or \] is missing/],
    ['[{"city": 1},\n]', ".json", /line 2: JSON allows no comma before/],
    ['[{"city": 1},\n', ".json", /line 1: the file ends too early/],
    ['[{"city": 1}]\n[{"city": 2}]', ".json", /line 2: there is more/],
    ['{"city": 1}\n{"city": \n{"city": 3}', ".jsonl", /line 2: this row is not valid JSON/],
  ];
  for (const [content, suffix, expected] of cases) {
    const result = String(await read(content, suffix));
    assert.match(result, /^exit 2/, String(content));
    assert.match(result, expected);
  }
  assert.match(String(await read("CITY\na\n", ".csv", ["city", "City"])), /could be city or City/);
});

Deno.test("a column that may be another word is no error", async () => {
  const wanted = ["city", "country_code", "data", "lat", "user2", "address", "username"];
  for (const other of ["county_code", "date", "alt", "user1", "ctiy", "addresses", "usernames"]) {
    assert.deepEqual(await read(`city,${other}\n1,2`, ".csv", wanted), [{ city: "1", [other]: "2" }]);
  }
  for (const typo of ["adress", "usrname"]) {
    assert.match(String(await read(`city,${typo}\n1,2`, ".csv", wanted)), /spell it/);
  }
  assert.equal((await read('{"city": 1, "cite": 2}\n{"cite": 2}', ".jsonl")).length, 2);
});

Deno.test("any bytes give rows or an error", async () => {
  const piece = fc.constantFrom(
    ...',;\t|"\n\r {}[]:\\1\0\xe9\xff\xfe\x1a',
    "city",
    '"city"',
    "time zone",
    "sep=",
    "\xef\xbb\xbf",
    '{"city":1}',
    "city,x\n",
  );
  const property = fc.asyncProperty(
    fc.string({ unit: piece, maxLength: 16 }),
    fc.constantFrom(".csv", ".tsv", ".json"),
    async (text, suffix) => {
      const result = await read(Buffer.from(text, "latin1"), suffix);
      if (typeof result === "string") {
        assert.match(
          result,
          /^exit 2, line (\d|undefined: .*(no rows|no column|UTF-32))/,
        );
      } else assert.ok(result.flatMap(Object.values).every((cell) => typeof cell === "string"));
    },
  );
  await fc.assert(property, fuzz(500));
});

Deno.test("any table that is written comes back", async () => {
  const cell = fc.string({ unit: fc.constantFrom(...',;\t|"\n é{}[]:\\1', "city"), maxLength: 5 });
  const row = fc.record({ city: cell.map((text) => `${text}x`), time_zone: cell, other: cell }, {
    noNullPrototype: true,
  });
  const property = fc.asyncProperty(
    fc.array(row, { minLength: 1 }),
    fc.constantFrom(",", ";", "\t"),
    fc.constantFrom("\n", "\r\n"),
    async (rows, delimiter, end) => {
      const quote = (text: string) =>
        /["\n]/.test(text) || text.includes(delimiter) ? `"${text.replaceAll('"', '""')}"` : text;
      const lines = [Object.keys(rows[0]), ...rows.map(Object.values)].map((cells) => cells.map(quote).join(delimiter));
      assert.deepEqual(await read(lines.join(end)), rows);
      assert.deepEqual(await read(JSON.stringify(rows, null, 1), ".json"), rows);
    },
  );
  await fc.assert(property, fuzz(200));
});

Deno.test("a stray quote in TSV leaves the quoted cells of its row as they are", async () => {
  const rows = await read('city\ttime_zone\n"a" b\t"c\td"\n"e\nf"\t"g\n', ".tsv");
  assert.deepEqual(rows, [{ city: '"a" b', time_zone: "c\td" }, { city: "e\nf", time_zone: '"g' }]);
  assert.deepEqual(await read('city\ttime_zone\n"a" b\t"c\nd\te"\n', ".tsv"), [{
    city: '"a" b',
    time_zone: "c\nd\te",
  }]);
});

Deno.test("only plain spaces beside a quoted cell are padding", async () => {
  assert.deepEqual(await read('city,x\n\u00a0"a", "b" \n'), [{ city: '\u00a0"a"', x: "b" }]);
  assert.match(String(await read('city,x\n"a"\u00a0,b\n')), /line 2: a quoted cell goes on/);
});
