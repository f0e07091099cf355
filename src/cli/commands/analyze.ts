import { analyze } from "../../analysis/index.ts";
import { loadRules } from "../../runtime/load-rules.ts";
import type { TraceRequest } from "../../trace/types.ts";
import { type InputOptions, withInputs } from "../inputs.ts";
import { type MuteOptions, readMutes, warnOfUnmatched } from "../mutes.ts";
import { type OutputOptions, openOutput } from "../output.ts";
import { presentReport } from "../present.ts";
import type { Threshold } from "../threshold.ts";

export interface AnalyzeFlags
  extends Partial<TraceRequest>,
    InputOptions,
    MuteOptions,
    OutputOptions {
  readonly failOn: Threshold;
  readonly rules?: readonly string[];
  readonly symptom?: string;
  /** Milliseconds since the epoch. */
  readonly capturedAt?: number;
}

export async function run(paths: readonly string[], flags: AnalyzeFlags): Promise<void> {
  const { symptom, capturedAt, failOn } = flags;
  const question = questionOf(flags);
  const rules = await loadRules(flags.rules);
  const mutes = await readMutes(flags, rules);
  const output = await openOutput(flags, paths);

  const report = await withInputs(paths, flags, ({ inputs, intake }) =>
    analyze(inputs, { ...intake, symptom, capturedAt, rules, mutes, question }),
  );
  await presentReport(report, paths, output, failOn, rules);
  warnOfUnmatched(mutes, report.findings);
}

function questionOf({ from, via, proto, to }: AnalyzeFlags): TraceRequest | undefined {
  if (from !== undefined && to !== undefined) return { from, via, proto, to };
  if ((from ?? via ?? proto ?? to) === undefined) return undefined;
  throw new Error("A question needs both --from and --to.");
}
