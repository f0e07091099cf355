import { groupBy, unique, uniqueBy } from "../base/collections.ts";
import { printStep } from "../rules/kit/fixes/print.ts";
import { surerFirst } from "../rules/kit/gravity.ts";
import type { Fix } from "../rules/kit/rule.ts";
import type { Trace } from "../trace/types.ts";
import { basisOf } from "./basis.ts";
import { type OrderedFault, orderByCause } from "./causes.ts";
import type { Examination, RuleFault } from "./examine.ts";
import { signatureOf } from "./identity.ts";
import { type Mute, silences } from "./mutes.ts";
import type { Quotations } from "./quotations.ts";
import type { Finding } from "./report.ts";

const MOST_EVIDENCE = 12;
const MOST_SUBJECTS = 50;
const MOST_PROVING_PATHS = 4;

export function buildFindings(
  examinations: readonly Examination[],
  mutes: readonly Mute[],
  quotations: Quotations,
): Finding[] {
  const ordered = examinations.flatMap(({ faults }) => orderByCause(faults));
  const shown = withoutRepeats(ordered);
  const provingTraces = new Map<RuleFault["fault"], Trace>();
  for (const { explanations } of examinations) {
    for (const [check, { fault }] of explanations) {
      if (!provingTraces.has(fault)) provingTraces.set(fault, check.trace);
    }
  }

  return shown.map(({ rule, fault, fingerprint, snapshot, causedBy }) => {
    const cited = uniqueBy(fault.evidence, ({ source, line }) => `${source.path}:${line}`);
    const trace = fault.trace ?? provingTraces.get(fault);
    const mute = mutes.find((each) => silences(each, { rule: rule.id, fingerprint }));
    return {
      rule: rule.id,
      severity: fault.severity,
      confidence: fault.confidence,
      title: fault.title,
      summary: fault.summary,
      nodes: unique(fault.nodes),
      subjects: unique(fault.subjects).slice(0, MOST_SUBJECTS),
      evidence: quotations.all(cited.slice(0, MOST_EVIDENCE)),
      state: snapshot.state,
      causedBy: causedBy.map((cause) => cause.fingerprint),
      fix: reportedFix(fault.fix),
      fingerprint,
      signature: signatureOf(rule.id, fault.variant),
      represents: fault.represents,
      trace: trace && quotations.trace(shorten(trace)),
      basis: basisOf(snapshot, fault),
      muted: mute && { reason: mute.reason },
    };
  });
}

/** A fault seen in several states of one cluster is reported from the state that shows it best. */
function withoutRepeats(faults: readonly OrderedFault[]): OrderedFault[] {
  const kept = new Set<OrderedFault>();
  const sightings = groupBy(
    faults,
    ({ snapshot, fingerprint }) => `${snapshot.cluster} ${fingerprint}`,
  );
  for (const ofOneFault of sightings.values()) {
    const surestFirst = ofOneFault.toSorted((a, b) => surerFirst(a.fault, b.fault));
    const nodes = new Set<string>();
    for (const [index, sighting] of surestFirst.entries()) {
      const { confidence, nodes: seenOn } = sighting.fault;
      const showsMore = confidence === "confirmed" && seenOn.some((node) => !nodes.has(node));
      if (index === 0 || showsMore) kept.add(sighting);
      for (const node of seenOn) nodes.add(node);
    }
  }
  return faults.filter((fault) => kept.has(fault));
}

/** A proof needs the branches that fail, not one for each of a hundred backends. */
function shorten(trace: Trace): Trace {
  const failingFirst = trace.paths.toSorted((a, b) => {
    return Number(a.outcome === "delivered") - Number(b.outcome === "delivered");
  });
  return { ...trace, paths: failingFirst.slice(0, MOST_PROVING_PATHS) };
}

export function reportedFix(fix: Fix): Finding["fix"] {
  const alternatives = fix.alternatives?.map(({ steps }) => ({ steps: steps.map(printStep) }));
  return { ...fix, steps: fix.steps.map(printStep), alternatives };
}
