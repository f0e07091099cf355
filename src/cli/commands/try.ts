import { load, tryChanges } from "../../analysis/index.ts";
import { renderTrialMarkdown, renderTrialText } from "../../report/index.ts";
import { loadRules } from "../../runtime/load-rules.ts";
import type { ChangeFlags } from "../change-flags.ts";
import { manifestPaths, withRequests } from "../changes.ts";
import { EXIT } from "../failure.ts";
import type { InputOptions } from "../inputs.ts";
import { type MuteOptions, readMutes } from "../mutes.ts";
import { type OutputOptions, openOutput, show } from "../output.ts";
import { failsTrial, type Threshold } from "../threshold.ts";

interface TryFlags extends ChangeFlags, InputOptions, MuteOptions, OutputOptions {
  readonly failOn: Threshold;
  readonly state?: number;
  readonly rules?: readonly string[];
}

export async function run(paths: readonly string[], flags: TryFlags): Promise<void> {
  if (!flags.changes) {
    throw new Error(
      "Say what to try: --apply, --delete, --run or --fix.\nFor example: --apply service.yaml",
    );
  }
  const rules = await loadRules(flags.rules);
  const mutes = await readMutes(flags, rules);
  const output = await openOutput(flags, [...paths, ...manifestPaths(flags)]);
  if (output.format === "sarif") throw new Error("A trial is text, JSON or Markdown.");

  const trial = await withRequests(paths, flags, async ({ inputs, intake }, requests) => {
    const options = { ...intake, rules, mutes, state: flags.state };
    return tryChanges(await load(inputs, intake), requests, options);
  });
  if (failsTrial(flags.failOn, trial)) process.exitCode = EXIT.findings;
  await show(output, trial, renderTrialText, renderTrialMarkdown);
}
