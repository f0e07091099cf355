import { ask, askerOf } from "../../analysis/index.ts";
import type { Answer } from "../../analysis/report.ts";
import { renderAnswerMarkdown } from "../../report/markdown/answer.ts";
import { renderAnswerText } from "../../report/text/answer.ts";
import { loadRules } from "../../runtime/load-rules.ts";
import type { TraceRequest } from "../../trace/types.ts";
import { runBatch } from "../batch.ts";
import { manifestPaths, withChanged } from "../changes.ts";
import { EXIT } from "../failure.ts";
import { openOutput, show } from "../output.ts";
import type { TraceFlags } from "./trace.ts";

interface WhyFlags extends TraceFlags {
  readonly rules?: readonly string[];
}

export async function run(paths: readonly string[], flags: WhyFlags): Promise<void> {
  const { from, via, proto, to, batch, state } = flags;
  const options = { rules: await loadRules(flags.rules), state };
  if (batch !== undefined) {
    return runBatch(paths, batch, flags, {
      open: (loaded) => askerOf(loaded, options),
      unanswered,
    });
  }
  if (from === undefined || to === undefined) {
    throw new Error(
      "Say what to ask: --from and --to, or --batch.\n" +
        "For example: --from deploy:shop/web --to orders:8080",
    );
  }

  const output = await openOutput(flags, [...paths, ...manifestPaths(flags)]);
  if (output.format === "sarif") throw new Error("An answer is text, JSON or Markdown.");
  const answer = await withChanged(paths, flags, (loaded) =>
    ask(loaded, { from, via, proto, to }, options),
  );
  if (answer.answer !== "works") process.exitCode = EXIT.findings;
  await show(output, answer, renderAnswerText, renderAnswerMarkdown);
}

function unanswered(request: TraceRequest, summary: string): Answer {
  const empty = { backends: [], checks: [], findings: [], collect: [], assumptions: [] };
  return { request, answer: "unknown", summary, basis: "objects", policy: "unknown", ...empty };
}
