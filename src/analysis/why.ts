import { isDefined, unique } from "../base/collections.ts";
import { allowingPolicy } from "../model/policy/index.ts";
import type { Snapshot } from "../model/snapshot/snapshot.ts";
import { withKubectl } from "../rules/kit/commands.ts";
import { printStep } from "../rules/kit/fixes/print.ts";
import type { FixStep } from "../rules/kit/rule.ts";
import type { Observation } from "../trace/dataplane/api/observation.ts";
import { answerQuestion } from "../trace/index.ts";
import type { Checklist, Reasoning } from "../trace/request/types.ts";
import type { TraceRequest } from "../trace/types.ts";
import { describeDamage } from "./damage.ts";
import type { AnalyzeOptions } from "./diagnose.ts";
import { examine, type RuleFault } from "./examine.ts";
import { buildFindings, reportedFix } from "./findings.ts";
import { withTriedFixes } from "./fixes/index.ts";
import type { LoadedInput } from "./load.ts";
import { Quotations } from "./quotations.ts";
import type { Answer, Finding } from "./report.ts";
import { pickState } from "./traces.ts";

export interface AskOptions extends Pick<AnalyzeOptions, "rules" | "mutes"> {
  readonly state?: number;
}

export type Asker = (requests: readonly TraceRequest[]) => Promise<Answer[]>;

interface Found {
  readonly findings: readonly Finding[];
  readonly faults: readonly RuleFault[];
}

/** Answers questions about one state. The rules run once, and only if some check fails. */
export function askerOf(loaded: LoadedInput, { rules, mutes = [], state }: AskOptions): Asker {
  const snapshot = pickState(loaded, state);
  const warning = describeDamage(loaded.intake.damage);
  const quotations = new Quotations();

  const notices: string[] = [];
  let found: Found | undefined;
  function find(): Found {
    const muted = new Set(mutes.flatMap(({ fingerprint }) => fingerprint ?? []));
    const examination = examine(snapshot, rules, muted);
    const untried = buildFindings([examination], mutes, quotations);
    const findings = withTriedFixes(untried, [examination], muted, ({ message }) =>
      notices.push(message),
    );
    return { findings, faults: examination.faults };
  }

  function toAnswer({ checklist: checked, troubles }: Reasoning): Answer {
    if (troubles.length > 0) found ??= find();
    const faults = troubles.map((trouble) => {
      return found?.faults.filter((each) => explains(snapshot, each, trouble)) ?? [];
    });
    const atListener = faults[troubles.findIndex(({ layer }) => layer === "listener")];
    const checklist = withProvenListener(checked, atListener);
    const unexplained = troubles.filter((_, index) => faults[index]?.length === 0);
    const steps = unexplained.map((trouble) => liftingStep(snapshot, trouble)).filter(isDefined);
    const commands = unique(troubles.flatMap(({ collect = [] }) => collect));
    return {
      ...checklist,
      summary: warning ? `${warning} ${checklist.summary}` : checklist.summary,
      assumptions: [...(loaded.caveats ?? []), ...checklist.assumptions, ...notices],
      checks: checklist.checks.map((check) => {
        return { ...check, evidence: quotations.all(check.evidence) };
      }),
      findings: withCauses(faults.flat(), found?.findings ?? []),
      fix: steps.length > 0 ? reportedFix({ steps }) : undefined,
      collect: commands.map(withKubectl),
    };
  }

  return async (requests) => {
    const answers = requests.map((request) => answerQuestion(snapshot, request)).map(toAnswer);
    await quotations.fill(loaded.intake);
    return answers;
  };
}

export async function ask(
  loaded: LoadedInput,
  request: TraceRequest,
  options: AskOptions,
): Promise<Answer> {
  const [answer] = await askerOf(loaded, options)([request]);
  if (!answer) throw new Error("The question gave no answer.");
  return answer;
}

/** Ports that a pod shows only cast doubt on another. A rule that weighs more can settle it. */
function withProvenListener(checklist: Checklist, faults: readonly RuleFault[] = []): Checklist {
  const proof = faults.find(({ fault }) => ["critical", "error"].includes(fault.severity));
  if (!proof || checklist.answer !== "unknown" || checklist.backends.length > 0) return checklist;

  const checks = checklist.checks.map((check) => {
    return check.layer === "listener" ? { ...check, result: "fail" as const } : check;
  });
  return { ...checklist, answer: "blocked", summary: `${proof.fault.title}.`, checks };
}

/** The findings of these faults and of their causes, in the report's order. */
function withCauses(faults: readonly RuleFault[], findings: readonly Finding[]): Finding[] {
  if (faults.length === 0) return [];
  const wanted = new Set(faults.map(({ fingerprint }) => fingerprint));
  // An effect stands after its causes.
  for (const { fingerprint, causedBy } of findings.toReversed()) {
    if (wanted.has(fingerprint)) for (const cause of causedBy) wanted.add(cause);
  }
  return findings.filter(({ fingerprint }) => wanted.has(fingerprint));
}

function explains(snapshot: Snapshot, { fault }: RuleFault, trouble: Observation): boolean {
  const { brokenPath, denial, layer, name, subjects = [], evidence = [] } = trouble;
  if (fault.severity === "info") return false;
  if (name && !`${fault.title} ${fault.summary}`.includes(name)) return false;
  const sharesSubject = subjects.some((subject) => fault.subjects.includes(subject));
  // One policy denies many connections, so only a finding about this one will do.
  if (denial) {
    if (!sharesSubject) return false;
    const lifting = liftingStep(snapshot, trouble);
    const manifests = fault.fix.steps.map((step) => printStep(step).snippet);
    const liftsIt = lifting && manifests.includes(printStep(lifting).snippet);
    return layer === "name" ? fault.variant === "dns" : Boolean(liftsIt);
  }
  if (brokenPath && fault.explains?.(brokenPath)) return true;

  const sharesLine = evidence.some(({ source, line }) => {
    return fault.evidence.some((other) => other.source === source && other.line === line);
  });
  return sharesLine || (sharesSubject && trouble.result === "fail");
}

/** A denial that no setting or log speaks against is no finding, but whoever asks may want it lifted. */
function liftingStep(snapshot: Snapshot, { denial, layer }: Observation): FixStep | undefined {
  if (!denial) return undefined;
  const { connection, decision } = denial;
  const protocols = layer === "name" ? (["udp", "tcp"] as const) : undefined;
  const snippet = allowingPolicy(snapshot, connection, decision, protocols);
  const what = layer === "name" ? "the look-up" : `the ${decision.direction}`;
  const text = `If it is meant to work, apply this policy. It allows ${what}, and nothing else.`;
  return snippet && { text, snippet };
}
