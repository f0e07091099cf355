import { examine } from "../../src/analysis/examine.ts";
import { buildFindings } from "../../src/analysis/findings.ts";
import { withTriedFixes } from "../../src/analysis/fixes/index.ts";
import { analyze } from "../../src/analysis/index.ts";
import { load } from "../../src/analysis/load.ts";
import { Quotations } from "../../src/analysis/quotations.ts";
import { builtInRules } from "../../src/rules/index.ts";
import { openPaths } from "../../src/runtime/files.ts";

function spent(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/** The CPU that a whole analysis takes in this process. */
export async function analysisSeconds(folder: string): Promise<number> {
  const { inputs, spool, close } = await openPaths([folder]);
  const started = spent();
  await analyze(inputs, { rules: builtInRules, spool }).finally(close);
  return spent() - started;
}

/** The part of it that goes to trying fixes. Zero for a capture that has none to try. */
export async function proofSeconds(folder: string): Promise<number> {
  const { inputs, spool, close } = await openPaths([folder]);
  const { main } = await load(inputs, { spool }).finally(close);
  const examinations = [examine(main, builtInRules, new Set())];
  const findings = buildFindings(examinations, [], new Quotations());

  const started = spent();
  const tried = withTriedFixes(findings, examinations, new Set(), console.error);
  return tried.some(({ fix }) => fix.tried) ? spent() - started : 0;
}
