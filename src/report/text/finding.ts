import type { Finding, Fix, FixStep } from "../../analysis/report.ts";
import { type CauseWithEffects, hasFix } from "../outline.ts";
import type { SimilarIssue, StoredFinding } from "../stored.ts";
import { describeFinding, describeTried, seenElsewhere, seenHere } from "../wording.ts";
import type { Page } from "./page.ts";
import { PROMPT, SEVERITY_STYLES, writeBlock, writeEvidence, writeFirstEvidence } from "./parts.ts";
import { writeFoldedTrace } from "./trace.ts";

const MOST_EVIDENCE = 5;
const MOST_EFFECTS = 5;
const WARNING = { label: "! ", style: "yellow" } as const;

export function writeCause(page: Page, cause: CauseWithEffects, severalStates: boolean): void {
  const { number, finding, effects, sameFixAs } = cause;
  const { evidence, trace, fix } = finding;

  page.section(`${number}. ${finding.severity.toUpperCase()}`, SEVERITY_STYLES[finding.severity]);
  page.say(finding.title, { style: "bold" });
  writeIdentity(page, finding, severalStates);
  page.gap();

  page.within("  ", () => {
    page.say(finding.summary);
    writeHistory(page, finding);

    writeBlock(page, "Evidence", () => writeEvidence(page, evidence, MOST_EVIDENCE));
    if (trace) writeBlock(page, "Traced", () => writeFoldedTrace(page, trace));

    if (effects.length > 0) {
      writeBlock(page, "Effects", () => {
        page.some(effects, MOST_EFFECTS, (effect) => writeEffect(page, effect));
      });
    }

    if (sameFixAs) writeBlock(page, "Fix", () => page.say(`The same as for ${sameFixAs}.`));
    else if (hasFix(fix)) writeFix(page, fix);
  });
}

export function writeTitle(page: Page, finding: Finding, mark = ""): void {
  const label = `${mark}${finding.severity.toUpperCase()} `;
  page.say(finding.title, { label, labelStyle: SEVERITY_STYLES[finding.severity] });
}

/** In a list: its title and identity, and beneath them what `writeMore` adds. */
export function writeItem(page: Page, finding: Finding, writeMore: () => void, mark = ""): void {
  writeTitle(page, finding, mark);
  page.within("  ", () => {
    writeIdentity(page, finding);
    writeMore();
  });
  page.gap();
}

export function writeIdentity(page: Page, finding: Finding, severalStates = false): void {
  page.say(`${describeFinding(finding, severalStates)} · ${finding.fingerprint}`, { style: "dim" });
}

function writeEffect(page: Page, effect: StoredFinding): void {
  const writeMore = () => {
    page.say(effect.summary);
    writeFirstEvidence(page, effect.evidence);
    if (page.verbose && hasFix(effect.fix)) writeFix(page, effect.fix);
  };
  writeItem(page, effect, writeMore, "↳ ");
}

function writeHistory(page: Page, finding: StoredFinding): void {
  const { issue, similar = [] } = finding;
  if (!issue) return;

  page.gap();
  page.say(`Issue ${issue.id}, ${issue.status}. ${seenHere(finding) ?? "New on this cluster."}`);
  page.say(seenElsewhere(finding));
  page.some(similar, 3, (other) => page.say(describeSimilar(other), { label: "- " }));
}

function describeSimilar({ id, cluster, status, resolution }: SimilarIssue): string {
  const name = [cluster.customer, cluster.name].filter(Boolean).join("/");
  return `Issue ${id}${name ? ` on ${name}` : ""}, ${status}${resolution ? `: ${resolution}` : ""}`;
}

export function writeFix(page: Page, { steps, alternatives = [], verify, tried }: Fix): void {
  if (steps.length > 0) {
    writeBlock(page, "Fix", () => {
      for (const [index, step] of steps.entries()) writeFixStep(page, step, `${index + 1}. `);
      if (tried) page.say(describeTried(tried));
    });
  }

  for (const other of alternatives) {
    writeBlock(page, "Or instead", () => {
      for (const step of other.steps) writeFixStep(page, step, "- ");
    });
  }

  if (verify) {
    writeBlock(page, "Verify", () => {
      page.say(`On ${verify.on}:`);
      page.code(verify.command, PROMPT);
      page.say(verify.expect, { label: "Expect: " });
    });
  }
}

function writeFixStep(page: Page, step: FixStep, label: string): void {
  page.say(step.text, { label });

  page.within(" ".repeat(label.length), () => {
    if (step.disruptive) page.say("Disruptive: this can interrupt traffic.", WARNING);
    if (step.snippet) page.code(step.snippet, "  ");
    if (step.command) page.code(step.command, PROMPT);
  });
}
