import { count } from "../../base/words.ts";
import {
  applyChanges,
  type Change,
  type Changed,
  ChangeError,
  type Effect,
  isObjectFact,
  type Remark,
  titleOf,
} from "../../change/index.ts";
import { derive } from "../../model/snapshot/derive.ts";
import type { Edit } from "../../model/snapshot/edits.ts";
import type { Snapshot } from "../../model/snapshot/snapshot.ts";
import { findChanges } from "../changes.ts";
import { withDamage } from "../damage.ts";
import type { AnalyzeOptions } from "../diagnose.ts";
import { type Examination, examine } from "../examine.ts";
import { buildFindings } from "../findings.ts";
import { changesOfFixes } from "../fixes/index.ts";
import type { LoadedInput } from "../load.ts";
import type { PathChange } from "../path-changes.ts";
import { Quotations } from "../quotations.ts";
import type { CitedChange, Finding, Trial } from "../report.ts";
import { pickState } from "../traces.ts";
import { fingerprintsOf, proposedFindings } from "./findings.ts";
import { changedPaths } from "./paths.ts";
import { type ChangeRequest, readChanges } from "./requests.ts";

export type { ChangeRequest } from "./requests.ts";

const MOST_CHANGES = 200;

export interface TrialOptions extends AnalyzeOptions {
  readonly state?: number;
}

/** The input as it would be after a change, to trace in or to ask about. Throws ChangeError. */
export async function withChanges(
  loaded: LoadedInput,
  requests: readonly ChangeRequest[],
  options: TrialOptions,
): Promise<LoadedInput> {
  if (requests.length === 0) return loaded;
  const base = pickState(loaded, options.state);
  const muted = mutedIn(options);
  const { changes, intake } = await readChanges(loaded.intake, requests, options, (wanted) => {
    return changesOfFixes(examine(base, options.rules, muted), wanted, muted);
  });
  const { notModelled, refused, assumptions, ...changed } = applyChanges(base, changes);
  const stale = changed.stale.map((fact): Edit => ({ action: "put", fact }));
  const snapshot = stale.length > 0 ? derive(changed.snapshot, stale) : changed.snapshot;
  const caveats = [
    ...refused.map(({ text }) => text),
    ...notModelled.map(({ at, text }) => `Not modelled, ${at.source.path}: ${text}`),
    ...assumptions,
  ];
  const current = (each: Snapshot) => (each === base ? snapshot : each);
  return { intake, caveats, main: current(loaded.main), snapshots: loaded.snapshots.map(current) };
}

/** What a change would break, open and heal. Nothing is executed. Throws ChangeError. */
export async function tryChanges(
  loaded: LoadedInput,
  requests: readonly ChangeRequest[],
  options: TrialOptions,
): Promise<Trial> {
  if (requests.length === 0)
    throw new ChangeError(
      "Give a change to try: a manifest, an object to delete, a command or a fix.",
    );
  const { rules, mutes = [] } = options;
  const base = pickState(loaded, options.state);
  const muted = mutedIn(options);
  const before = examine(base, rules, muted);
  const { changes, intake } = await readChanges(loaded.intake, requests, options, (wanted) => {
    return changesOfFixes(before, wanted, muted);
  });
  const changed = applyChanges(base, changes);
  const after = changed.snapshot === base ? before : examine(changed.snapshot, rules, muted);
  const quotations = new Quotations();
  const first = changed.effects[0]?.at ?? changes[0]?.at;
  const findings = {
    new: proposedFindings(before, after, changed, { mutes, quotations, first }),
    ...fates(buildFindings([before], mutes, quotations), after),
  };

  const altered = changedPaths(base, changed, before.faults);
  const explainers = new Map(
    [...after.explanations].map(([{ key }, { fingerprint }]) => [key, fingerprint]),
  );
  const those = (wanted: PathChange) => {
    return altered.paths
      .filter(({ change }) => change === wanted)
      .map(({ path, at = first }) => {
        const explainedBy = explainers.get(path.key);
        const ofFinding = findings.new.find(
          ({ fingerprint }) => fingerprint === explainedBy,
        )?.cause;
        return { ...path, explainedBy, cause: ofFinding ?? (at && quotations.evidence(at)) };
      });
  };
  const remarks = (list: readonly Remark[]) =>
    list.map(({ at, text }) => ({ text, at: quotations.evidence(at) }));
  const failures = [...after.failures.keys()].map(({ id }) => `The rule ${id} could not run.`);
  const doubts = first ? [...altered.doubts, ...failures].map((text) => ({ at: first, text })) : [];
  const made = stateChanges(base, changed, changes);
  const trial = {
    findings,
    paths: {
      broke: those("broke"),
      opened: those("opened"),
      closed: those("closed"),
      healed: those("healed"),
    },
    changes: made.slice(0, MOST_CHANGES).map((change) => ({
      ...change,
      before: change.before && quotations.evidence(change.before),
      after: change.after && quotations.evidence(change.after),
    })),
    moreChanges: Math.max(made.length - MOST_CHANGES, 0),
    refused: remarks(changed.refused),
    notModelled: remarks([...changed.notModelled, ...doubts]),
    unchanged: remarks(changed.unchanged),
    assumptions: changed.assumptions,
  };
  await quotations.fill(intake);
  return { ...withDamage(summarise(trial, changed.snapshot !== base), intake.damage), ...trial };
}

function mutedIn({ mutes = [] }: TrialOptions): Set<string> {
  return new Set(mutes.flatMap(({ fingerprint }) => fingerprint ?? []));
}

function fates(earlier: readonly Finding[], after: Examination): Omit<Trial["findings"], "new"> {
  const present = fingerprintsOf(after);
  const absent = earlier.filter(({ fingerprint }) => !present.has(fingerprint));
  const latent = ({ fingerprint }: Finding) =>
    after.latent.find((each) => each.fingerprint === fingerprint)?.why;
  const doubt = ({ rule }: Finding) => {
    if ([...after.failures.keys()].some(({ id }) => id === rule)) return "The rule could not run.";
    const isFolded = after.faults.some((each) => each.rule.id === rule && each.fault.represents);
    return isFolded
      ? "Many such faults are reported as one, and this may be among them."
      : undefined;
  };
  const explained = (why: (finding: Finding) => string | undefined) => {
    return absent.flatMap((finding) => {
      const reason = why(finding);
      return reason ? [{ ...finding, why: reason }] : [];
    });
  };
  return {
    remaining: earlier.filter(({ fingerprint }) => present.has(fingerprint)),
    gone: absent.filter((finding) => !latent(finding) && !doubt(finding)),
    relieved: explained((finding) => (doubt(finding) ? undefined : latent(finding))),
    notChecked: explained(doubt),
  };
}

function stateChanges(base: Snapshot, changed: Changed, changes: readonly Change[]): CitedChange[] {
  // Comparing the nodes' whole state is slow, and only a command changes it by itself.
  const touchesNodes = changes.some(({ type }) => type === "node-command");
  const onNodes = touchesNodes
    ? findChanges(base, changed.snapshot).filter(({ node }) => node)
    : [];
  const byName = new Map<string, CitedChange>();
  for (const change of changed.effects.flatMap(changeOfEffect)) {
    const earlier = byName.get(change.what);
    const isReplaced = earlier?.change === "removed" && change.change === "added";
    if (!earlier || isReplaced || change.change === "removed")
      byName.set(change.what, isReplaced ? { ...change, change: "changed" } : change);
  }
  return [...byName.values(), ...onNodes];
}

function changeOfEffect({ at, before, after }: Effect): CitedChange[] {
  const fact = after ?? before;
  const change = before ? (after ? "changed" : "removed") : "added";
  const places = {
    before: before && { source: before.source, line: before.line },
    after: after && { source: at.source, line: at.line },
  };
  if (fact?.kind === "config")
    return [{ area: "settings", change, what: `the settings of ${fact.component}`, ...places }];
  if (!fact || !isObjectFact(fact)) return [];
  if (fact.kind === "endpoints")
    return [{ area: "backends", change, what: titleOf({ ...fact, slice: undefined }), ...places }];
  return [{ area: "objects", change, what: titleOf(fact), ...places }];
}

export function summarise(trial: Omit<Trial, "summary">, hasEffect: boolean): string {
  const { findings, paths, refused, notModelled } = trial;
  const tallies: [string, number, string][] = [
    ["breaks", paths.broke.length, "path"],
    ["brings", findings.new.length, "new finding"],
    ["opens", paths.opened.length, "path"],
    ["closes", paths.closed.length, "path"],
    ["heals", paths.healed.length, "path"],
    ["ends", findings.gone.length, "finding"],
    ["relieves", findings.relieved.length, "finding"],
  ];
  const said = tallies
    .filter(([, amount]) => amount > 0)
    .map(([verb, amount, noun]) => `${verb} ${count(amount, noun)}`);
  const parts = [
    refused.length > 0 && `${count(refused.length, "part")} of the change would be refused.`,
    said.length > 0 && `This change ${said.join(", ")}.`,
    notModelled.length > 0 &&
      `The effect of ${count(notModelled.length, "part")} of the change is not known.`,
  ].filter(Boolean);
  if (parts.length > 0) return parts.join(" ");
  return hasEffect
    ? "This change breaks, opens and heals nothing that was checked."
    : "This changes nothing.";
}
