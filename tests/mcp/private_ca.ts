/** A certificate authority for one test, written out in DER so that the tests need no `openssl`. */
import { generateKeyPairSync, type KeyObject, sign } from "node:crypto";
import { folder } from "../support/ocarina.ts";

const hex = (text: string) => Buffer.from(text, "hex");

function der(tag: number, ...parts: Uint8Array[]) {
  const body = Buffer.concat(parts), size = body.length;
  const length = size < 128 ? [size] : size < 256 ? [0x81, size] : [0x82, size >> 8, size & 255];
  return Buffer.concat([Buffer.from([tag, ...length]), body]);
}

const sequence = (...parts: Uint8Array[]) => der(0x30, ...parts);
const ECDSA_SHA256 = hex("300a06082a8648ce3d040302");
const IS_CA = hex("300f0603551d130101ff040530030101ff"), FOR_LOOPBACK = hex("300f0603551d110408300687047f000001");
const name = (common: string) => sequence(der(0x31, sequence(hex("0603550403"), der(0x0c, Buffer.from(common)))));
const inDays = (days: number) =>
  der(0x17, Buffer.from(new Date(Date.now() + days * 864e5).toISOString().replace(/^\d\d|[-:T]|\.\d+/g, "")));

function certificate(serial: number, subject: string, publicKey: KeyObject, extension: Uint8Array, signer: KeyObject) {
  const body = sequence(
    hex(`a00302010202010${serial}`),
    ECDSA_SHA256,
    name("Test CA"),
    sequence(inDays(-1), inDays(1)),
    name(subject),
    publicKey.export({ type: "spki", format: "der" }),
    der(0xa3, sequence(extension)),
  );
  const whole = sequence(body, ECDSA_SHA256, der(0x03, hex("00"), sign("sha256", body, signer)));
  return `-----BEGIN CERTIFICATE-----\n${
    whole.toString("base64").replace(/.{1,64}/g, "$&\n")
  }-----END CERTIFICATE-----\n`;
}

/** For `using`: `tls` is a server's key and certificate for 127.0.0.1, and `env` makes Ocarina trust their issuer. */
export function privateCa() {
  const [ca, server] = [0, 1].map(() => generateKeyPairSync("ec", { namedCurve: "P-256" }));
  const dir = folder({ "ca.pem": certificate(1, "Test CA", ca.publicKey, IS_CA, ca.privateKey) });
  const key = server.privateKey.export({ type: "pkcs8", format: "pem" }) as string;
  const cert = certificate(2, "Test server", server.publicKey, FOR_LOOPBACK, ca.privateKey);
  return { ...dir, env: { NODE_EXTRA_CA_CERTS: `${dir.path}/ca.pem` }, tls: { key, cert } };
}
