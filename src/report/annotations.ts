/** Failures as annotations of GitHub Actions. */
import { isAbsolute, relative, resolve } from "node:path";
import { createFailure } from "../base/errors.ts";
import type { Env } from "../process/host.ts";
import { oneLine, truncate } from "../base/text.ts";
import type { RunResult } from "../results/result.ts";
import { failuresText } from "./failure_text.ts";
import type { Mask } from "./lines.ts";
import { outcomeOf, recoveryOf, titleOf } from "./outcome.ts";

/** GitHub shows few annotations of a job, so more would only fill its log. */
const MOST = 50;
const MESSAGE_LENGTH = 4000;

const encoded = (char: string): string => `%${char.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;

/** GitHub finds a file by its path from the repository's root, whatever folder we run in. */
function repositoryPath(file: string, { GITHUB_WORKSPACE }: Env): string {
  const path = GITHUB_WORKSPACE ? relative(GITHUB_WORKSPACE, resolve(file)) : file;
  return (/^\.\.[\\/]/.test(path) || isAbsolute(path) ? file : path).replaceAll("\\", "/");
}

/** A workflow command for each failure: an error where it counts, else a warning. */
export function annotations(run: RunResult, mask: Mask, env: Env): string {
  const cases = run.suites.flatMap((suite) => suite.cases);
  return ([["fail", "error"], ["warn", "warning"]] as const).flatMap(([outcome, level]) =>
    cases.filter((each) => outcomeOf(each) === outcome).flatMap((result) => {
      const unexplained = createFailure(1, result.message ?? "failed");
      return (result.failures.length > 0 ? result.failures : [unexplained]).map((failure) => ({ result, failure }));
    }).slice(0, MOST).map(({ result, failure }) => {
      const { file, line } = failure.at ?? result, recovery = recoveryOf(result);
      const properties = Object.entries({
        file: file && mask(repositoryPath(file, env)),
        line,
        col: failure.at?.column,
        title: oneLine(mask(titleOf(result))) + (recovery ? ` (${recovery})` : ""),
      }).flatMap(([key, value]) => value ? [`${key}=${String(value).replace(/[%\r\n:,]/g, encoded)}`] : []);
      const message = truncate(failuresText([failure], mask), MESSAGE_LENGTH);
      return `::${level} ${properties.join(",")}::${message.replace(/[%\r\n]/g, encoded)}\n`;
    })
  ).join("");
}
