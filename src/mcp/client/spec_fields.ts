/** The fields that a rondo's server block and a config's entry have in common. */
import { meansTrue } from "../../base/text.ts";
import { parseResource } from "../oauth/resource.ts";
import type { AuthSpec } from "../protocol/types.ts";

/** An `auth` block, of a rondo or of a config, with its values as strings. */
export function authFrom(fields: Readonly<Record<string, string | undefined>>): AuthSpec {
  return {
    clientId: fields.client_id,
    clientSecret: fields.client_secret,
    privateKey: fields.private_key,
    algorithm: fields.algorithm,
    clientMetadataUrl: fields.client_metadata_url,
    scope: fields.scope,
    issuer: fields.issuer,
    resource: parseResource(fields.resource),
    interactive: meansTrue(fields.interactive ?? ""),
  };
}
