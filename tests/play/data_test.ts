import assert from "node:assert/strict";
import { encodeText } from "../../src/base/files.ts";
import { assertExit, fixture, folder, serverBlock } from "../support/ocarina.ts";

const SERVER = `server: ${serverBlock(fixture("lab.ts"))}`;

Deno.test("each row of a spreadsheet's file plays with its own cells, on one connection", async () => {
  using dir = folder({
    "rondo.yaml": `${SERVER}
keys: {zip_code: unset}
rondo:
  - tool: typed
    args: {count: "{{count}}", zip: "{{zip_code}}", flag: "{{flag}}"}
    expect: {rule: 'output == json(sent) && output.zip == zip_code'}
  - {tool: count, expect: {equals: "{{turn}}"}}
`,
    "rows.csv": encodeText(
      [
        "Orders;;;;",
        "Turn;COUNT;Zip Code;Flag;sent",
        `1;9007199254740993;007;TRUE;{'count': 9007199254740993, 'zip': '007', 'flag': True}`,
        ";;;;",
        `2;2;{{env.HOME}};false;{"count": 2, "zip": "{{env.HOME}}", "flag": false}`,
        `3;3;x;false;{"count": 4, "zip": "x", "flag": false}`,
      ].join("\r\n"),
      "utf-16le",
    ),
  });
  const result = await dir.ocarina(["play", "rondo.yaml", "--data", "rows.csv", "--output", "json"]);
  assertExit(result, 1);
  const { steps } = JSON.parse(result.stdout);
  assert.deepEqual(steps.map(({ status }: { status: string }) => status), ["ok", "ok", "ok", "ok", "failed", "ok"]);
  assert.match(steps[4].name, /\(row 3\/3 /);
});

Deno.test("a bad data file is exit 2 before any server starts", async () => {
  using dir = folder({
    "rondo.yaml":
      'server: {command: no-such-server}\nrondo: [{tool: say, args: {text: "{{city}}"}, expect: {rule: output != ""}}]',
    "ragged.csv": "city,zone\nOslo,CET\nParis, Texas,CST\n",
    "twice.jsonl": '{"city": "Oslo"}\n{"city": "Oslo", "city": "Rome"}\n',
    "unread.csv": "town\nOslo\n",
    "empty.json": "[]",
  });
  const cases = {
    "ragged.csv": /3 cells[^]*ragged\.csv:3:1/,
    "twice.jsonl": /twice[^]*twice\.jsonl:2:1/,
    "unread.csv": /reads no column[^]*it reads +city\n/,
    "empty.json": /no rows/,
    "missing.csv": /no such file/,
  };
  for (const [file, expected] of Object.entries(cases)) {
    const result = await dir.ocarina(["play", "rondo.yaml", "--data", file]);
    assertExit(result, 2);
    assert.match(result.text, expected);
  }
});

Deno.test("an unread column gets a warning where a variable of a similar name has none", async () => {
  using dir = folder({
    "rondo.yaml": "keys: {expected: a, country: b}\nrondo: [{assert: city != expected + country}]",
    "near.csv": "city,county,note\n1,2,3\n",
    "other.csv": "city,notes\n1,2\n",
    "rows.jsonl": '{"city": 1, "expected": 1}\n{"city": 1, "expacted": 1}',
    "far.csv": "city,country,expected_value\n1,2,3\n",
  });
  const warnings = async (...args: string[]) => {
    const result = await dir.ocarina(["play", "rondo.yaml", "--data", ...args]);
    assertExit(result, 0);
    return result.stderr.match(/nothing reads.*/g);
  };
  assert.deepEqual(await warnings("near.csv"), ['nothing reads the column "county"; did you mean "country"?']);
  assert.deepEqual(await warnings("far.csv"), [
    'nothing reads the column "expected_value"; did you mean "expected"?',
  ]);
  assert.equal(await warnings("far.csv", "-e", "expected=1"), null);
  assert.equal(await warnings("other.csv"), null);
  assert.deepEqual(await warnings("rows.jsonl"), ['nothing reads the column "expacted"; did you mean "expected"?']);
  const validate = (data: string) => dir.ocarina(["validate", "--strict", "rondo.yaml", "--data", data]);
  assertExit(await validate("near.csv"), 1);
  assertExit(await validate("other.csv"), 0);
});
