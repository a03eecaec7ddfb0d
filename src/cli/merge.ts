import { mistake } from "../base/errors.ts";
import type { Command } from "./command.ts";

export const command: Command = {
  usage: "",
  description: "",
  examples: [],
  flags: [],
  run: () => Promise.reject(mistake("merge is not built yet")),
};
