import { relative, sep } from "node:path";
import { renderMarkdown } from "../report/markdown/report.ts";
import { renderSarif } from "../report/sarif.ts";
import type { StoredReport } from "../report/stored.ts";
import { renderText } from "../report/text/report.ts";
import type { Rule } from "../rules/kit/rule.ts";
import { EXIT } from "./failure.ts";
import { locateEvidence } from "./inputs.ts";
import { type Output, show } from "./output.ts";
import { fails, type Threshold } from "./threshold.ts";

/** Writes the report, and sets the exit status by it. */
export async function presentReport(
  report: StoredReport,
  paths: readonly string[],
  output: Output,
  failOn: Threshold,
  rules: readonly Rule[],
): Promise<void> {
  if (fails(failOn, report.findings, report.verdict === "inconclusive")) {
    process.exitCode = EXIT.findings;
  }
  const locate = (path: string) => workingPath(paths, path) ?? path;
  if (output.format === "sarif") await output.write(renderSarif(report, { rules, locate }));
  else await show(output, report, renderText, renderMarkdown);
}

/** An evidence path as seen from the working directory, if it names a file there. */
export function workingPath(paths: readonly string[], evidencePath: string): string | undefined {
  const file = locateEvidence(paths, evidencePath);
  const steps = file ? relative(".", file).split(sep) : undefined;
  return steps?.[0] === ".." ? undefined : steps?.join("/");
}
