import type { Finding, Trial } from "../../analysis/report.ts";
import { describeRemaining, placeOfChange, TRIAL_HEADINGS } from "../trial.ts";
import { PATH_MARKS, writeChanges } from "./comparison.ts";
import { writeItem } from "./finding.ts";
import { Page, type Style, type TextOptions } from "./page.ts";
import { writeEvidence } from "./parts.ts";

const MOST_LISTED = 8;

export function renderTrialText(trial: Trial, options: TextOptions = {}): string {
  const { findings, unchanged, assumptions } = trial;
  const page = new Page(options);
  page.say(trial.summary, { style: "bold" });

  writeRemarks(page, TRIAL_HEADINGS.refused, "red", trial.refused);
  writePaths(page, trial, "broke");
  writeFindings(page, TRIAL_HEADINGS.new, "red", findings.new);
  writePaths(page, trial, "opened");
  writePaths(page, trial, "closed");
  writePaths(page, trial, "healed");
  writeFindings(page, TRIAL_HEADINGS.gone, "green", findings.gone);
  writeFindings(page, TRIAL_HEADINGS.unsettled, "yellow", [
    ...findings.relieved,
    ...findings.notChecked,
  ]);
  writeRemarks(page, TRIAL_HEADINGS.notModelled, "yellow", trial.notModelled);
  writeChanges(page, trial);

  if (assumptions.length > 0) page.section(TRIAL_HEADINGS.assumptions);
  page.some(assumptions, MOST_LISTED, (text) => page.say(text, { label: "- " }));
  page.gap();
  page.some(unchanged, 3, ({ text }) => page.say(text, { style: "dim" }));
  page.say(describeRemaining(trial), { style: "dim" });
  return page.toString();
}

function writePaths(page: Page, { paths }: Trial, change: keyof Trial["paths"]): void {
  if (paths[change].length === 0) return;
  const [label, labelStyle] = PATH_MARKS[change];
  page.section(TRIAL_HEADINGS[change], labelStyle);
  page.some(paths[change], MOST_LISTED, ({ description, reason, cause }) => {
    page.say(description, { label, labelStyle });
    const why = [reason, cause && `Caused by ${placeOfChange(cause)}.`].filter(Boolean).join(" ");
    if (change !== "healed") page.within("  ", () => page.say(why, { style: "dim" }));
  });
}

function writeFindings(
  page: Page,
  heading: string,
  style: Style,
  findings: readonly (Finding & { why?: string })[],
): void {
  if (findings.length > 0) page.section(heading, style);
  for (const finding of findings) {
    writeItem(page, finding, () => {
      page.say(finding.cause ? finding.summary : finding.why);
      if (finding.muted) page.say(finding.muted.reason, { label: "Muted: " });
      if (finding.cause) writeEvidence(page, [{ ...finding.cause, note: "the cause" }], 1);
    });
  }
}

function writeRemarks(page: Page, heading: string, style: Style, remarks: Trial["refused"]): void {
  if (remarks.length > 0) page.section(heading, style);
  for (const { text, at } of remarks) {
    page.say(text);
    page.within("  ", () => writeEvidence(page, [at], 1));
  }
}
