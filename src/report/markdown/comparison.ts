import type { Comparison } from "../../analysis/report.ts";
import { groupBy } from "../../base/collections.ts";
import { count } from "../../base/words.ts";
import { describeChange, describePath, fateGroups, pathGroups } from "../wording.ts";
import { prose } from "./escape.ts";
import { titleItem } from "./finding.ts";
import { type Block, bullets, joined, section } from "./parts.ts";

const MOST_LISTED = 25;

export function renderComparisonMarkdown(comparison: Comparison): string {
  const findings = fateGroups(comparison).map((group) => {
    const items = group.findings.map((finding) =>
      joined([titleItem(finding), finding.why && prose(finding.why), finding.muted && "Muted."]),
    );
    return section(group.heading, items);
  });
  const paths = pathGroups(comparison).map(({ heading, paths }) => {
    return section(heading, paths.map(describePath).map(prose), MOST_LISTED);
  });

  const opening = ["## deadhop: before and after", prose(comparison.summary)];
  return `${joined([...opening, ...findings, ...paths, changesBlock(comparison)])}\n`;
}

export function changesBlock({ changes, moreChanges }: Comparison): Block {
  if (changes.length === 0) return undefined;

  const areas = [...groupBy(changes, ({ area }) => area)].map(([area, group]) => {
    const items = group.map((change) => `_${change.change}_ ${prose(describeChange(change))}`);
    return joined([`**${area}**`, bullets(items, MOST_LISTED)]);
  });
  const more = moreChanges > 0 && `… and ${count(moreChanges, "more change")}.`;
  return joined(["### Changes of state", ...areas, more]);
}
