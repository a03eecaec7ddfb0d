/** `ocarina schema`. */
import { writeAtomically } from "../../base/atomic_write.ts";
import { EXIT, usageError } from "../../base/errors.ts";
import { editorSchemaText } from "../../features/generate/editor_schema.ts";
import type { Command } from "../command.ts";
import { refuseToReplaceRondo } from "../overwrite.ts";

export const command: Command = {
  usage: "",
  description:
    "Prints the JSON Schema of rondos. With it an editor completes fields, explains them and marks errors.\n" +
    "Point to the file from a rondo's first line: # yaml-language-server: $schema=rondo.schema.json",
  examples: ["ocarina schema --out rondo.schema.json"],
  flags: [{ name: "out", short: "o", value: "FILE", help: "Write to a file" }],
  run(args, host): Promise<number> {
    const hint = "--out FILE writes a file";
    if (args.positionals.length > 0) throw usageError("schema takes no arguments", { hint });
    const out = args.get("out");
    if (out === undefined) host.stdout.verbatim.write(editorSchemaText());
    else {
      refuseToReplaceRondo(out);
      writeAtomically(out, editorSchemaText());
      host.stdout.print(`wrote ${out}`);
    }
    return Promise.resolve(EXIT.ok);
  },
};
