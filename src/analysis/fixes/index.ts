import { uniqueBy } from "../../base/collections.ts";
import { type Change, ChangeError } from "../../change/index.ts";
import type { Notice } from "../../model/facts/source.ts";
import { orderByCause } from "../causes.ts";
import type { Examination } from "../examine.ts";
import { reportedFix } from "../findings.ts";
import type { Finding } from "../report.ts";
import { changesOfSteps } from "./changes.ts";
import { FixProver } from "./prove.ts";

/** The findings, each with its fix as it is offered once it has been tried. */
export function withTriedFixes(
  findings: readonly Finding[],
  examinations: readonly Examination[],
  muted: ReadonlySet<string>,
  notice: (notice: Notice) => void,
): Finding[] {
  const prover = new FixProver(muted);
  return findings.map((finding) => {
    const examination = examinations.find(({ snapshot }) => snapshot.state === finding.state);
    const found = examination?.faults.find((each) => each.fingerprint === finding.fingerprint);
    if (!examination || !found || finding.muted) return finding;
    try {
      return { ...finding, fix: reportedFix(prover.offer(examination, found)) };
    } catch (error) {
      // A fault in the model of a change must not cost the report.
      const message = `The fix of ${finding.rule} could not be tried, because of a bug: ${error}`;
      notice({ path: examination.snapshot.sources[0]?.path ?? "", message });
      return finding;
    }
  });
}

/** What the offered fix of one finding does, or with "all", those of all. Throws ChangeError. */
export function changesOfFixes(
  examination: Examination,
  wanted: string,
  muted: ReadonlySet<string>,
): Change[] {
  const chosen = orderByCause(examination.faults).filter(({ fingerprint, fault }) => {
    if (wanted !== "all") return fingerprint === wanted;
    return fault.severity !== "info" && !muted.has(fingerprint);
  });
  if (chosen.length === 0 && wanted !== "all") {
    throw new ChangeError(
      `No finding has the fingerprint ${wanted}. Give one that deadhop analyze prints, or all.`,
    );
  }
  const prover = new FixProver(muted);
  const fixes = chosen.map((found) => ({ found, steps: prover.offer(examination, found).steps }));
  const distinct = uniqueBy(fixes, ({ steps }) => JSON.stringify(reportedFix({ steps })));
  return distinct.flatMap(({ found, steps }) => changesOfSteps(steps, `fix of ${found.rule.id}`));
}
