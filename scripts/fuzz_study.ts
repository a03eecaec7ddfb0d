/**
 * Measures `fuzz` on servers with planted bugs: `deno run -A scripts/fuzz_study.ts SET [SERVER…] [-- FLAG…]`.
 * A bug is found if a saved rondo is red with that bug alone, and green with none.
 */
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { cached, must } from "../tests/e2e/support/install.ts";
import { python } from "../tests/e2e/support/real_servers.ts";
import { ocarina, ROOT } from "../tests/support/ocarina.ts";

type Bug = { server: string; id: string; needs_domain_knowledge: boolean };
type Finding = { id: string; level: string; tool: string; message: string; rondo: string };
type Report = { calls: number; duration_ms: number; tools: unknown[]; findings: Finding[] };

const dashes = Deno.args.includes("--") ? Deno.args.indexOf("--") : Deno.args.length;
const [set, ...wanted] = Deno.args.slice(0, dashes);
const flags = Deno.args.slice(dashes + 1);
const folder = join(ROOT, "fixtures/fuzz/study", set);
const bugs: Bug[] = JSON.parse(readFileSync(join(folder, "bugs.json"), "utf8"));

/** A server is a script, or a folder with a Go module. */
async function commandOf(server: string): Promise<string[]> {
  const path = join(folder, readdirSync(folder).find((name) => name.startsWith(server))!);
  if (path.endsWith(".py")) return [join(await python(), "python"), path];
  if (path.endsWith(".mjs")) return ["node", path];
  const source = readFileSync(join(path, "main.go"), "utf8");
  const built = await cached(`fuzz-study-${server}`, [source], async (out) => {
    await must(["go", "build", "-buildvcs=false", "-o", join(out, server)], { cwd: path });
  });
  return [join(built, server)];
}

async function fuzz(command: string[], BUGS: string, saveTo: string): Promise<Report> {
  const args = ["fuzz", "--allow-writes", "--output", "json", "--save", saveTo, ...flags, ...command];
  const { code, stdout, text } = await ocarina(args, { env: { BUGS } });
  // A run that ended early has few findings, and must not count as a quiet one.
  if (code > 1) throw new Error(`fuzz ended with status ${code}:\n${text}`);
  return JSON.parse(stdout);
}

async function exitWith(BUGS: string, { rondo }: Finding): Promise<number> {
  const needsStrict = readFileSync(rondo, "utf8").includes("# Play it with --strict.");
  return (await ocarina(["play", ...needsStrict ? ["--strict"] : [], rondo], { env: { BUGS } })).code;
}

const describe = ({ level, id, tool, message }: Finding): string =>
  `${level} ${id}:${tool} ${message.slice(0, 150).replaceAll("\n", " ")}`;

const found = new Set<Bug>();
const servers = wanted.length > 0 ? wanted : [...new Set(bugs.map(({ server }) => server))];
for (const server of servers) {
  const command = await commandOf(server);
  const scratch = mkdtempSync(join(tmpdir(), "fuzz-study-"));
  const broken = await fuzz(command, "all", join(scratch, "all"));
  console.log(`${server} with its bugs: ${broken.calls} calls in ${broken.duration_ms} ms`);
  for (const finding of broken.findings) {
    const isGreen = await exitWith("none", finding) === 0;
    const proved: Bug[] = [];
    for (const bug of isGreen ? bugs.filter((each) => each.server === server) : []) {
      if (await exitWith(bug.id, finding) === 1) proved.push(bug);
    }
    for (const bug of proved) found.add(bug);
    const label = isGreen ? proved.map(({ id }) => id).join(",") || "no single bug" : "red when repaired";
    console.log(`  [${label}] ${describe(finding)}`);
  }
  const repaired = await fuzz(command, "none", join(scratch, "none"));
  console.log(`${server} repaired: ${repaired.findings.length} findings on ${repaired.tools.length} tools`);
  for (const finding of repaired.findings) console.log(`  ${describe(finding)}`);
  rmSync(scratch, { recursive: true });
}

const all = bugs.filter(({ server }) => servers.includes(server));
const plain = all.filter((bug) => !bug.needs_domain_knowledge);
console.log(`found ${found.size} of ${all.length} bugs`);
console.log(
  `found ${plain.filter((bug) => found.has(bug)).length} of the ${plain.length} that need no knowledge of the domain`,
);
console.log(`missed: ${all.filter((bug) => !found.has(bug)).map(({ id }) => id).join(" ")}`);
