/** Where a collector is and how to talk to it, from the `OTEL_EXPORTER_OTLP_*` variables. */
import { unescape } from "node:querystring";
import { MAX_TIMER_MS } from "../../base/duration.ts";
import { attempt } from "../../base/errors.ts";
import { readSource } from "../../base/files.ts";
import { isUrl } from "../../base/text.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import { VERSION } from "../../base/version.ts";
import type { Variables } from "./variables.ts";

export interface Collector {
  url: URL;
  headers: Headers;
  gzip: boolean;
  /** For one batch, with its retries. */
  timeoutMs: number;
  /** In PEM. */
  tls: { ca?: string; cert?: string; key?: string };
}

const DEFAULT_ENDPOINT = "http://localhost:4318";
const DEFAULT_TIMEOUT_MS = 10_000;

function readUrl(variables: Variables, redactor: Redactor): URL {
  const name = variables.exporterOption("ENDPOINT");
  const text = variables.text(name) ?? DEFAULT_ENDPOINT;
  redactor.addUrlPasswords(text);
  if (!isUrl(text) || !URL.canParse(text)) throw new Error(`"${text}" is not an http or https URL`);
  const url = new URL(text);
  if (name === "OTEL_EXPORTER_OTLP_ENDPOINT") url.pathname = `${url.pathname.replace(/\/+$/, "")}/v1/traces`;
  return url;
}

/** Credentials in the URL move to a header, since `fetch` refuses them there. */
function readHeaders(url: URL, variables: Variables, redactor: Redactor): Headers {
  const headers = new Headers({ "user-agent": `ocarina/${VERSION}` });
  function add(name: string, value: string): boolean {
    redactor.addNamed({ [name]: value });
    headers.set(name, value);
    return true;
  }
  for (const variable of ["OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_TRACES_HEADERS"]) {
    for (const [index, pair] of variables.pairs(variable).entries()) {
      const isAdded = pair && attempt(() => add(...pair));
      // The entry is not quoted, since it may be a bare key.
      if (!isAdded) {
        variables.warnings.push(`entry ${index + 1} of ${variable} is ignored: it is not a header's name=value`);
      }
    }
  }
  if (url.username || url.password) {
    add("authorization", `Basic ${Buffer.from(unescape(`${url.username}:${url.password}`)).toString("base64")}`);
    url.username = "";
    url.password = "";
  }
  headers.set("content-type", "application/json");
  return headers;
}

function readTls(variables: Variables): Collector["tls"] {
  const [ca, cert, key] = ["CERTIFICATE", "CLIENT_CERTIFICATE", "CLIENT_KEY"].map((option) => {
    const path = variables.text(variables.exporterOption(option));
    return path && readSource(path).text;
  });
  if (!cert !== !key) {
    throw new Error("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE and OTEL_EXPORTER_OTLP_CLIENT_KEY go together");
  }
  return { ca, cert, key };
}

/** Throws if the variables name no usable address, or a file that cannot be read. */
export function readCollector(variables: Variables, redactor: Redactor): Collector {
  const url = readUrl(variables, redactor);
  const headers = readHeaders(url, variables, redactor);
  // A collector takes both encodings of HTTP on one port, so only gRPC is worth a warning.
  variables.choice(variables.exporterOption("PROTOCOL"), ["http/json", "http/protobuf"]);
  const gzip = variables.choice(variables.exporterOption("COMPRESSION"), ["gzip", "none"]) === "gzip";
  if (gzip) headers.set("content-encoding", "gzip");
  const givenMs = variables.integer(variables.exporterOption("TIMEOUT")) ??
    variables.integer("OTEL_EXPORTER_OTLP_TIMEOUT") ?? DEFAULT_TIMEOUT_MS;
  // The variable writes no limit as 0.
  const timeoutMs = Math.min(givenMs || MAX_TIMER_MS, MAX_TIMER_MS);
  return { url, headers, gzip, timeoutMs, tls: url.protocol === "https:" ? readTls(variables) : {} };
}
