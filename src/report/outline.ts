import type { Fix } from "../analysis/report.ts";
import type { StoredFinding } from "./stored.ts";

export interface CauseWithEffects<Found extends StoredFinding = StoredFinding> {
  readonly number: number;
  readonly finding: Found;
  /** Direct and indirect, each after its own cause. */
  readonly effects: Found[];
  /** The number of an earlier cause that has the very same fix. */
  readonly sameFixAs?: number;
}

/** Root causes with their effects. An effect of a muted finding stands as a cause itself. */
export function outline<Found extends StoredFinding>(
  findings: readonly Found[],
): CauseWithEffects<Found>[] {
  const causes: CauseWithEffects<Found>[] = [];
  const rootOf = new Map<string, CauseWithEffects<Found>>();
  const firstWithFix = new Map<string, number>();

  const addCause = (finding: Found): CauseWithEffects<Found> => {
    const number = causes.length + 1;
    const fix = JSON.stringify(finding.fix);
    const sameFixAs = hasFix(finding.fix) ? firstWithFix.get(fix) : undefined;
    if (sameFixAs === undefined) firstWithFix.set(fix, number);

    const cause = { number, finding, effects: [], sameFixAs };
    causes.push(cause);
    return cause;
  };

  for (const finding of findings.filter(({ muted }) => !muted)) {
    const root = finding.causedBy
      .map((fingerprint) => rootOf.get(`${finding.state} ${fingerprint}`))
      .find((cause) => cause !== undefined);

    root?.effects.push(finding);
    rootOf.set(`${finding.state} ${finding.fingerprint}`, root ?? addCause(finding));
  }
  return causes;
}

export function hasFix(fix: Fix): boolean {
  return fix.steps.length > 0 || fix.verify !== undefined;
}
