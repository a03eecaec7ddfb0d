import assert from "node:assert/strict";
import { isLoopback, parseAddress } from "./address.ts";

Deno.test("an address without a host is loopback, unless there is a token", () => {
  assert.deepEqual(parseAddress(":8080", false), { hostname: "127.0.0.1", port: 8080 });
  assert.deepEqual(parseAddress("8080", true), { hostname: undefined, port: 8080 });
  assert.deepEqual(parseAddress("[::1]:0", true), { hostname: "::1", port: 0 });
  assert.deepEqual(parseAddress("0.0.0.0:80", false), { hostname: "0.0.0.0", port: 80 });
  for (const text of ["", ":", "localhost", ":65536", "http://localhost:80", "::1:80"]) {
    assert.throws(() => parseAddress(text, false), /takes an address/);
  }
});

Deno.test("only this machine's own names are loopback", () => {
  for (const name of ["localhost", "LOCALHOST", "127.0.0.1", "127.8.0.1", "::1", "[::1]"]) assert.ok(isLoopback(name));
  for (const name of [undefined, "", "0.0.0.0", "127.0.0.1.example", "localhost.example"]) assert.ok(!isLoopback(name));
});
