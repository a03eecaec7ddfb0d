/** Failures as annotations of GitHub Actions. */
import { isAbsolute, relative, resolve } from "node:path";
import { createFailure, EXIT } from "../base/errors.ts";
import { oneLine, truncate } from "../base/text.ts";
import type { CaseResult, RunResult } from "../results/result.ts";
import { failuresText } from "./failure_text.ts";
import type { MaskedFailure } from "./masking.ts";
import { outcomeOf, recoveryOf, titleOf } from "./outcome.ts";

/** GitHub shows few annotations of a job, so more would only fill its log. */
const MAX_PER_LEVEL = 50;
const MAX_MESSAGE_LENGTH = 4000;

/** The working directory and the repository's root, masked as the run's paths are. */
type Folders = { cwd: string; workspace?: string };

/** GitHub finds a file by its path from the repository's root, whatever folder we run in. */
function repositoryPath(file: string, { cwd, workspace }: Folders): string {
  const path = workspace ? relative(workspace, resolve(cwd, file)) : file;
  const isOutside = /^\.\.[\\/]/.test(path) || isAbsolute(path);
  return (isOutside ? file : path).replaceAll("\\", "/");
}

function annotation(level: string, result: CaseResult, failure: MaskedFailure, folders: Folders): string {
  const { file, line } = failure.at ?? result;
  const recovery = recoveryOf(result);
  const path = file && repositoryPath(file, folders);
  const col = failure.fileColumn ?? failure.at?.column;
  const title = oneLine(titleOf(result)) + (recovery ? ` (${recovery})` : "");
  const properties = Object.entries({ file: path, line, col, title }).filter(([, value]) => value)
    .map(([key, value]) => `${key}=${String(value).replace(/[%\r\n:,]/g, encodeURIComponent)}`);
  const message = truncate(failuresText([failure]), MAX_MESSAGE_LENGTH);
  return `::${level} ${properties.join(",")}::${message.replace(/[%\r\n]/g, encodeURIComponent)}\n`;
}

/** A workflow command for each failure of a masked run: an error where it counts, else a warning. */
export function annotations(run: RunResult, folders: Folders): string {
  const cases = run.suites.flatMap((suite) => suite.cases);
  return Object.entries({ fail: "error", warn: "warning" }).flatMap(([outcome, level]) => {
    const failed = cases.values().filter((each) => outcomeOf(each) === outcome);
    const commands = failed.flatMap((result) => {
      const { failures, message = "failed" } = result;
      const shown = failures.length > 0 ? failures : [createFailure(EXIT.failed, message)];
      return shown.values().map((failure) => annotation(level, result, failure, folders));
    });
    return commands.take(MAX_PER_LEVEL).toArray();
  }).join("");
}
