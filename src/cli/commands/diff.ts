import { compare, load } from "../../analysis/index.ts";
import { InputError } from "../../intake/input.ts";
import { renderComparisonMarkdown, renderComparisonText } from "../../report/index.ts";
import { loadRules } from "../../runtime/load-rules.ts";
import { EXIT } from "../failure.ts";
import { type InputOptions, type Opened, withInputs } from "../inputs.ts";
import { type MuteOptions, readMutes, warnOfUnmatched } from "../mutes.ts";
import { type OutputOptions, openOutput, show } from "../output.ts";
import { fails, type Threshold } from "../threshold.ts";

interface DiffFlags extends InputOptions, MuteOptions, OutputOptions {
  readonly failOn: Threshold;
  readonly rules?: readonly string[];
}

export async function run(before: string, after: string, flags: DiffFlags): Promise<void> {
  if (before === "-" && after === "-") throw new Error("Only one side can be standard input.");

  const rules = await loadRules(flags.rules);
  const mutes = await readMutes(flags, rules);
  const output = await openOutput(flags, [before, after]);
  if (output.format === "sarif") throw new Error("A comparison is text, JSON or Markdown.");

  const comparison = await withInputs([before], flags, (earlier) =>
    withInputs([after], flags, async (later) =>
      compare(await loadSide(before, earlier), await loadSide(after, later), { rules, mutes }),
    ),
  );

  const { findings, damage } = comparison;
  const unsettled =
    damage !== undefined || findings.relieved.length + findings.notChecked.length > 0;
  if (fails(flags.failOn, [...findings.new, ...findings.remaining], unsettled)) {
    process.exitCode = EXIT.findings;
  }
  await show(output, comparison, renderComparisonText, renderComparisonMarkdown);
  warnOfUnmatched(mutes, Object.values(findings).flat());
}

async function loadSide(path: string, { inputs, intake }: Opened): ReturnType<typeof load> {
  try {
    return await load(inputs, intake);
  } catch (error) {
    throw error instanceof InputError ? new Error(`${path}: ${error.message}`) : error;
  }
}
