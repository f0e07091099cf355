import type { Finding, Fix, FixStep, QuotedTrace } from "../../analysis/report.ts";
import {
  decidingStep,
  describeOtherwise,
  describeOutcome,
  describeRoute,
  foldBranches,
} from "../branches.ts";
import type { CauseWithEffects } from "../outline.ts";
import {
  describeFinding,
  describeRequest,
  describeTried,
  seenElsewhere,
  seenHere,
} from "../wording.ts";
import { code, fenced, prose } from "./escape.ts";
import { type Block, bullets, folded, joined, listItem, quotations } from "./parts.ts";

export interface Detail {
  readonly severalStates: boolean;
  readonly countOtherClusters: boolean;
  /** Less evidence and no trace, to leave room for more findings. */
  readonly brief: boolean;
}

export function causeBlocks(cause: CauseWithEffects, detail: Detail): Block[] {
  const { number, finding, effects, sameFixAs } = cause;
  const { brief } = detail;
  const history = [seenHere(finding), detail.countOtherClusters && seenElsewhere(finding)];

  return [
    `### ${number}. ${prose(finding.title)}`,
    identity(finding, detail.severalStates),
    prose(finding.summary),
    ...history.map((sentence) => sentence && `> ${prose(sentence)}`),
    joined(["**Evidence**", quotations(finding.evidence, brief ? 1 : 6)]),
    !brief && finding.trace && traceBlock(finding.trace),
    effects.length > 0 && joined(["**Effects**", bullets(effects.map(effectItem), brief ? 2 : 10)]),
    ...(sameFixAs ? [`**Fix:** the same as for ${sameFixAs}.`] : fixBlocks(finding.fix)),
  ];
}

function identity(finding: Finding, severalStates: boolean): string {
  const facts = prose(describeFinding(finding, severalStates));
  return `**${finding.severity}** · ${facts} · ${code(finding.fingerprint)}`;
}

export function titleItem({ severity, title, rule }: Finding): string {
  return `**${severity}** ${prose(title)} (${code(rule)})`;
}

function effectItem(effect: Finding): string {
  return joined([titleItem(effect), prose(effect.summary), quotations(effect.evidence, 1)]);
}

function traceBlock(trace: QuotedTrace): string {
  const path = foldBranches(trace)[0]?.path;

  return folded("The packet's path", [
    prose(`${describeRequest(trace.request)}: ${describeOutcome(trace)}`),
    path && prose(describeRoute(path)),
    path && prose(`${path.reason} ${describeOtherwise(path) ?? ""}`),
    path && quotations(decidingStep(path)?.evidence ?? [], 2),
  ]);
}

export function fixBlocks({ steps, alternatives = [], verify, tried }: Fix): Block[] {
  return [
    steps.length > 0 &&
      joined(["**Fix**", ...steps.map((step, index) => stepItem(step, `${index + 1}. `))]),
    tried && describeTried(tried),
    ...alternatives.map((other) => {
      return joined(["**Or instead**", ...other.steps.map((step) => stepItem(step, "- "))]);
    }),
    verify &&
      joined([
        `**Verify** on ${prose(verify.on)}:`,
        fenced(verify.command, "sh"),
        `Expect: ${prose(verify.expect)}`,
      ]),
  ];
}

function stepItem({ text, disruptive, snippet, command }: FixStep, label: string): string {
  const content = joined([
    `${disruptive ? "**Disruptive.** " : ""}${prose(text)}`,
    snippet && fenced(snippet),
    command && fenced(command, "sh"),
  ]);
  return listItem(label, content);
}
