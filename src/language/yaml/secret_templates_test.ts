import assert from "node:assert/strict";
import { Redactor } from "../../secrets/redactor.ts";
import { SecretTemplates } from "./secret_templates.ts";
import { flowYaml } from "./write.ts";

Deno.test("a secret is written as its variable, and masked where it is a key", () => {
  const [env, redactor] = [{ API_TOKEN: "hunter22" }, new Redactor()];
  redactor.addNamed(env);
  const written = new SecretTemplates({ redactor }, env).of({ auth: ["Bearer hunter22"], hunter22: 1 });
  assert.equal(flowYaml(written), '{auth: ["Bearer {{env.API_TOKEN}}"], "***": 1}');
});
