/** An authorization server that repeats a request in its error shows none of that request's secrets. */
import { generateKeyPairSync } from "node:crypto";
import { text } from "node:stream/consumers";
import { assertSays, LINK, signIn, startOAuthSetup, visit } from "./support.ts";

/** Has the token endpoint refuse each request with these of its fields, and its Basic credentials. */
function echo({ authority }, ...fields: string[]) {
  authority.intercept = async (path, response) => {
    if (path !== "/token") return;
    const form = new URLSearchParams(await text(response.req));
    const sent = [...fields.map((field) => form.get(field)), response.req.headers.authorization?.split(" ")[1]];
    const error_description = `you sent [${sent.filter(Boolean).join(" ")}]`;
    response.writeHead(400).end(JSON.stringify({ error: "invalid_request", error_description }));
  };
}

Deno.test("an echoed client secret or assertion is masked", async () => {
  await using setup = await startOAuthSetup();
  echo(setup, "client_assertion");
  const { privateKey } = generateKeyPairSync("ed25519");
  const keyed = {
    ...setup.ci,
    client_secret: undefined,
    private_key: privateKey.export({ format: "pem", type: "pkcs8" }),
  };
  for (const auth of [setup.ci, keyed]) {
    assertSays(await setup.ocarina(["play", setup.rondo(auth)]), 3, "you sent [***]");
  }
});

Deno.test("an echoed authorization code or verifier is masked", async () => {
  await using setup = await startOAuthSetup();
  echo(setup, "code", "code_verifier");
  const running = setup.beginLogin();
  await visit(await signIn((await running.seen(LINK))[1]));
  assertSays(await running.done, 3, "you sent [*** ***]");
});
