import assert from "node:assert/strict";
import { Redactor } from "../../secrets/redactor.ts";
import { registerSecrets } from "./transport.ts";

Deno.test("each secret of a server's block is masked", () => {
  const redactor = new Redactor();
  registerSecrets({
    transport: "http",
    url: "https://ann:in-url@example.com/mcp",
    headers: { Authorization: "Bearer in-header" },
    auth: { clientSecret: "in-secret", privateKey: "in-key" },
    start: { command: "x", args: ["postgres://ann:in-args@db"], env: { API_TOKEN: "in-env" } },
  }, { redactor });
  for (const secret of ["in-url", "in-header", "in-secret", "in-key", "in-args", "in-env"]) {
    assert.equal(redactor.mask(secret), "***");
  }
});
