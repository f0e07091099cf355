import type { Remark } from "../change/index.ts";
import type { IntakeOptions } from "../intake/input.ts";
import type { Notice } from "../model/facts/source.ts";
import type { Rule } from "../rules/kit/rule.ts";
import { assessCoverage } from "./coverage.ts";
import { withDamage } from "./damage.ts";
import { type Examination, examine } from "./examine.ts";
import { buildFindings } from "./findings.ts";
import { withTriedFixes } from "./fixes/index.ts";
import { rankLeads } from "./leads.ts";
import type { LoadedInput } from "./load.ts";
import type { Mute } from "./mutes.ts";
import { Quotations } from "./quotations.ts";
import type { Report } from "./report.ts";
import { latentCauses, withLaterFixes } from "./state-report.ts";
import {
  latestCaptureTime,
  summariseReachability,
  summariseSources,
  summariseState,
} from "./summaries.ts";
import { findingsOfProposal, proposalIn } from "./trial/proposal.ts";
import { judge } from "./verdict.ts";

export const RULE_FAILED = "has a bug, so its findings may be incomplete";

export interface AnalyzeOptions extends IntakeOptions {
  readonly rules: readonly Rule[];
  readonly mutes?: readonly Mute[];
}

export async function diagnose(given: LoadedInput, options: AnalyzeOptions): Promise<Report> {
  const proposal = proposalIn(given);
  const loaded = proposal?.captured ?? given;
  const muted = new Set(options.mutes?.flatMap(({ fingerprint }) => fingerprint ?? []));
  const main = examine(loaded.main, options.rules, muted);
  const examinations = loaded.snapshots.map((each) =>
    each === loaded.main ? main : examine(each, options.rules, muted),
  );

  const quotations = new Quotations();
  const mutes = options.mutes ?? [];
  const proposed = proposal ? findingsOfProposal(proposal, main, { muted, mutes, quotations }) : [];
  const found = withLaterFixes(
    buildFindings(examinations, mutes, quotations),
    loaded,
    examinations,
  );
  const untried: Notice[] = [];
  const tried = withTriedFixes(found, examinations, muted, (notice) => untried.push(notice));
  const judged = {
    findings: [...tried, ...proposed],
    leads: rankLeads(examinations, quotations),
    latent: latentCauses(examinations, quotations),
    reachability: summariseReachability(main),
    coverage: assessCoverage(main),
  };
  const verdict = judge({ ...judged, loaded, main, examinations, proposal }, quotations);
  await quotations.fill(loaded.intake);

  return {
    ...verdict,
    ...withDamage(verdict.summary, loaded.intake.damage),
    ...judged,
    states: loaded.snapshots.map(summariseState),
    sources: summariseSources(loaded),
    notices: [
      ...examinations.flatMap(failureNotices),
      ...untried,
      ...(proposal?.changed.refused.map(refusalNotice) ?? []),
      ...loaded.intake.notices,
    ],
    ...latestCaptureTime(loaded),
  };
}

function refusalNotice({ at, text }: Remark): Notice {
  return { path: at.source.path, line: at.line, message: text };
}

function failureNotices({ snapshot, failures }: Examination): Notice[] {
  return [...failures].map(([rule, error]) => ({
    path: snapshot.sources[0]?.path ?? "",
    message: `The rule ${rule.id} ${RULE_FAILED}: ${error}`,
  }));
}
