import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { folder } from "../../../tests/support/ocarina.ts";
import { GrowingFile } from "./growing_file.ts";

Deno.test("pieces land where they are put, and one that a kill could cut never goes into the file in place", async () => {
  const piece = fc.tuple(fc.constantFrom(1, 100, 1500, 4096, 9000), fc.option(fc.nat(), { freq: 2 }));
  await fc.assert(
    fc.property(fc.array(piece, { maxLength: 12, size: "max" }), (pieces) => {
      using dir = folder();
      const path = join(dir.path, "f"), file = new GrowingFile(path, "head");
      let text = "head";
      for (const [index, [length, place]] of pieces.entries()) {
        const [at, added] = [place === null ? text.length : place % text.length, "abcdefghijkl"[index].repeat(length)];
        const inOnePage = place === null && Math.floor(at / 4096) === Math.floor((at + length - 1) / 4096);
        const before = fs.statSync(path).ino;
        file.insert(added, at);
        assert.equal(dir.read("f"), text = text.slice(0, at) + added + text.slice(at));
        assert.equal(fs.statSync(path).ino === before, inOnePage);
      }
      file.close();
      assert.deepEqual(fs.readdirSync(dir.path), ["f"]);
    }),
    { seed: 1, numRuns: 60 },
  );
});

Deno.test("a link and the file's mode are kept, and what a killed run left is cleared", () => {
  using dir = folder({ "real": "", ".real.a.tmp": "left", ".real.b.tmp": "left" });
  fs.chmodSync(join(dir.path, "real"), 0o662);
  fs.symlinkSync("real", join(dir.path, "link"));
  const file = new GrowingFile(join(dir.path, "link"), "b");
  assert.deepEqual(fs.readdirSync(dir.path).sort(), ["link", "real"]);
  file.insert("a", 0);
  file.close();
  assert.deepEqual([dir.read("real"), fs.statSync(join(dir.path, "real")).mode & 0o777], ["ab", 0o662]);
});

Deno.test("a file that another has replaced grows under its new name, and leaves the other alone", () => {
  using dir = folder();
  const path = join(dir.path, "f"), first = new GrowingFile(path, "c");
  first.insert("b", 0);
  fs.renameSync(path, `${path}.bak`);
  const second = new GrowingFile(path, "3");
  second.insert("2", 0);
  first.insert("a", 0);
  second.insert("1", 0);
  [first, second].forEach((file) => file.close());
  assert.deepEqual([dir.read("f.bak"), dir.read("f"), fs.readdirSync(dir.path).length], ["abc", "123", 2]);
});
