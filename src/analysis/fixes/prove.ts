import { count } from "../../base/words.ts";
import { applyChanges, type Change, type Changed } from "../../change/index.ts";
import type { Source } from "../../model/facts/source.ts";
import type { Snapshot } from "../../model/snapshot/snapshot.ts";
import type { Fix, FixStep, Tried } from "../../rules/kit/rule.ts";
import { type Examination, examine, type RuleFault } from "../examine.ts";
import type { PathChange } from "../path-changes.ts";
import { fingerprintsOf } from "../trial/findings.ts";
import { changedPaths } from "../trial/paths.ts";
import { changesOfSteps } from "./changes.ts";

const MOST_TRIALS = 12;
/** Trials times the objects and nodes of the cluster, since each trial indexes and traces it anew. */
const MOST_WORK = 6000;
const WORK_OF_NODE = 50;
const NOT_MODELLED: Tried = { result: "not-modelled", healed: 0, broke: 0, opened: 0 };

interface Outcome {
  readonly changed: Changed;
  readonly counts: Omit<Tried, "result">;
  /** Of the one rule whose findings share it. */
  after?: Examination;
}

/** For JSON: an effect's facts are told apart by their places. */
function withoutFacts(key: string, value: unknown): unknown {
  if (key === "source") return (value as Source).path;
  return typeof value === "bigint" ? value.toString() : value;
}

function workOf(snapshot: Snapshot): number {
  const kinds = ["service", "pod", "workload", "network-policy"] as const;
  const objects = kinds.reduce((sum, kind) => sum + snapshot.facts(kind).length, 0);
  const captured = snapshot.hosts.filter((host) => host.facts("address").length > 0);
  return objects + WORK_OF_NODE * captured.length;
}

function isWorse({ broke, opened }: Tried): boolean {
  return broke + opened > 0;
}

/** Tries fixes on the model, in the order in which it is asked, until its allowance is spent. */
export class FixProver {
  readonly #muted: ReadonlySet<string>;
  /** Several findings can have one fix, which is traced once. */
  readonly #outcomes = new Map<string, Outcome>();
  #work = 0;

  constructor(muted: ReadonlySet<string>) {
    this.#muted = muted;
  }

  /** The fix as it is offered: with `tried`, and without a way that makes a path worse. */
  offer(before: Examination, found: RuleFault): Fix {
    const { fix, severity } = found.fault;
    if (severity === "info" || fix.steps.length === 0) return fix;

    const first = this.#try(before, found, fix.steps);
    if (!first || !isWorse(first)) return { ...fix, tried: first };

    const others = fix.alternatives ?? [];
    for (const [index, { steps }] of others.entries()) {
      const tried = this.#try(before, found, steps);
      const rest = others.slice(index + 1);
      if (tried?.result === "heals")
        return { ...fix, steps, alternatives: rest.length > 0 ? rest : undefined, tried };
    }
    return { ...fix, steps: withheld(fix.steps, first), tried: first };
  }

  #try(before: Examination, found: RuleFault, steps: readonly FixStep[]): Tried | undefined {
    const { snapshot } = before;
    const changes = changesOfSteps(steps, "fix");
    if (changes.every(({ type }) => type === "unknown")) return NOT_MODELLED;

    const key = `${snapshot.state} ${found.rule.id} ${JSON.stringify(steps, withoutFacts)}`;
    const outcome = this.#outcomes.get(key) ?? this.#simulate(before, changes, key);
    if (!outcome) return undefined;
    const { changed, counts } = outcome;
    if (changed.snapshot === snapshot) return NOT_MODELLED;
    const partly: Tried = { result: "partly", ...counts };
    const isGone = this.#isGone(before, found, outcome);
    if (isGone && !isWorse(partly)) return { result: "heals", ...counts };
    // Half of a fix can leave its finding, or break what the other half mends.
    const isWhole = changed.notModelled.length + changed.refused.length === 0;
    // A finding that rests on a log or a report outlasts any fix, so by itself it proves nothing.
    const shows = counts.healed > 0 || (isWhole && isWorse(partly));
    return isGone || shows ? partly : NOT_MODELLED;
  }

  #simulate(before: Examination, changes: readonly Change[], key: string): Outcome | undefined {
    const { snapshot, faults } = before;
    const work = workOf(snapshot);
    if (this.#outcomes.size >= MOST_TRIALS || this.#work + work > MOST_WORK) return undefined;
    this.#work += work;

    const changed = applyChanges(snapshot, changes);
    const { paths } = changedPaths(snapshot, changed, faults);
    const total = (wanted: PathChange) => paths.filter(({ change }) => change === wanted).length;
    const counts = { healed: total("healed"), broke: total("broke"), opened: total("opened") };
    const outcome = { changed, counts };
    this.#outcomes.set(key, outcome);
    return outcome;
  }

  /** A finding that only takes another fingerprint, as one of fewer nodes does, is not gone. */
  #isGone(before: Examination, { rule, fingerprint }: RuleFault, outcome: Outcome): boolean {
    // A rule of a later round reads what the earlier ones leave unexplained.
    const rules = rule.runs ? before.rules : [rule];
    outcome.after ??= examine(outcome.changed.snapshot, rules, this.#muted);
    const { after } = outcome;
    const known = fingerprintsOf(before);
    const left = after.faults.filter(
      (each) => each.rule === rule && each.fault.severity !== "info",
    );
    return (
      !after.failures.has(rule) &&
      left.every((each) => each.fingerprint !== fingerprint && known.has(each.fingerprint))
    );
  }
}

function withheld(steps: readonly FixStep[], { broke, opened }: Tried): FixStep[] {
  const harm = [
    broke > 0 && `break ${count(broke, "working path")}`,
    opened > 0 && `open ${count(opened, "path")} closed on purpose`,
  ];
  const text = `As they stand, the next steps would ${harm.filter(Boolean).join(" and ")}, so their commands are left out. Adapt them, and check the result with deadhop try.`;
  return [{ text }, ...steps.map(({ text, disruptive }) => ({ text, disruptive }))];
}
