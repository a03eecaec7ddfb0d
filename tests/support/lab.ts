/** A folder in which `server: lab` names the lab fixture. */
import { fixture, folder } from "./ocarina.ts";

const entry = ([command, ...args]: string[]) => ({ command, args });

export const LAB = fixture("lab.ts");

export function lab(files: Record<string, string | Uint8Array> = {}) {
  const mcpServers = { lab: entry(LAB), other: entry([...LAB, "other"]), broken: entry([...LAB, "broken"]) };
  return folder({ ".mcp.json": JSON.stringify({ mcpServers }), ...files });
}

/** The steps of a JSON report, each as `status name`. */
export function statuses({ stdout }: { stdout: string }): string[] {
  return JSON.parse(stdout).steps.map((step) => `${step.recovered ?? step.status} ${step.name}`);
}
