import type { Evidence, Finding, Trial } from "../../analysis/report.ts";
import { describeRemaining, placeOfChange, TRIAL_HEADINGS } from "../trial.ts";
import { changesBlock } from "./comparison.ts";
import { code, prose } from "./escape.ts";
import { titleItem } from "./finding.ts";
import { bullets, folded, joined, quotations, section } from "./parts.ts";

const MOST_LISTED = 25;

export function renderTrialMarkdown(trial: Trial): string {
  const { findings, paths, assumptions } = trial;

  const remarks = (list: Trial["refused"]) => list.map(({ text, at }) => placed(text, at));
  const remaining = describeRemaining(trial);

  const sections = {
    refused: remarks(trial.refused),
    broke: paths.broke.map(pathItem),
    new: findings.new.map(findingItem),
    opened: paths.opened.map(pathItem),
    closed: paths.closed.map(pathItem),
    healed: paths.healed.map(pathItem),
    gone: findings.gone.map(findingItem),
    unsettled: [...findings.relieved, ...findings.notChecked].map(findingItem),
    notModelled: remarks(trial.notModelled),
  };
  const names = Object.keys(sections) as (keyof typeof sections)[];
  const blocks = [
    "## deadhop: what this change would do",
    prose(trial.summary),
    ...names.map((name) => section(TRIAL_HEADINGS[name], sections[name], MOST_LISTED)),
    changesBlock(trial),
    assumptions.length > 0 &&
      folded(TRIAL_HEADINGS.assumptions, [bullets(assumptions.map(prose), MOST_LISTED)]),
    remaining && prose(remaining),
  ];
  return `${joined(blocks)}\n`;
}

function pathItem({ description, reason, cause }: Trial["paths"]["broke"][number]): string {
  return placed(`${description}.${reason ? ` ${reason}` : ""}`, cause);
}

function placed(text: string, at: Evidence | undefined): string {
  return at ? `${prose(text)} (${code(placeOfChange(at))})` : prose(text);
}

function findingItem(finding: Finding & { why?: string }): string {
  const { cause, summary, why, muted } = finding;
  const text = cause ? summary : why;
  return joined([
    titleItem(finding),
    text && prose(text),
    muted && "Muted.",
    cause && quotations([cause], 1),
  ]);
}
