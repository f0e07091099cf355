import type { Change, Comparison } from "../../analysis/report.ts";
import { groupBy } from "../../base/collections.ts";
import { count } from "../../base/words.ts";
import {
  describeChange,
  describePath,
  fateGroups,
  type PathGroup,
  pathGroups,
} from "../wording.ts";
import { writeItem } from "./finding.ts";
import { Page, type Style, type TextOptions } from "./page.ts";
import { writeBlock, writeEvidence, writeFirstEvidence } from "./parts.ts";

const NEWS_STYLES = { good: "green", bad: "red", open: "yellow" } as const;

const CHANGES: Record<Change["change"], { label: string; labelStyle: Style }> = {
  added: { label: "+ ", labelStyle: "green" },
  removed: { label: "- ", labelStyle: "red" },
  changed: { label: "~ ", labelStyle: "yellow" },
};

const MOST_LISTED = 12;

export function renderComparisonText(comparison: Comparison, options: TextOptions = {}): string {
  const page = new Page(options);
  page.say(comparison.summary, { style: "bold" });

  for (const { heading, news, findings } of fateGroups(comparison)) {
    page.section(heading, NEWS_STYLES[news]);
    for (const finding of findings) {
      writeItem(page, finding, () => {
        page.say(finding.why);
        if (finding.muted) page.say(finding.muted.reason, { label: "Muted: " });
        if (news === "bad") writeFirstEvidence(page, finding.evidence);
      });
    }
  }

  for (const group of pathGroups(comparison)) writePaths(page, group);
  writeChanges(page, comparison);
  return page.toString();
}

export const PATH_MARKS: Record<PathGroup["change"], [string, Style]> = {
  broke: ["✗ ", "red"],
  opened: ["! ", "yellow"],
  closed: ["- ", "yellow"],
  healed: ["✓ ", "green"],
};

function writePaths(page: Page, { change, heading, paths }: PathGroup): void {
  const [label, labelStyle] = PATH_MARKS[change];
  page.section(heading, labelStyle);
  page.some(paths, MOST_LISTED, (path) => {
    page.say(describePath(path), { label, labelStyle });
    if (path.status !== "ok") page.within("  ", () => page.say(path.reason, { style: "dim" }));
  });
}

export function writeChanges(page: Page, { changes, moreChanges }: Comparison): void {
  if (changes.length === 0) return;

  page.section("Changes of state");
  for (const [area, group] of groupBy(changes, (change) => change.area)) {
    writeBlock(page, area, () => {
      page.some(group, MOST_LISTED, (change) => {
        page.say(describeChange(change), CHANGES[change.change]);
        if (page.verbose) page.within("  ", () => writeSides(page, change));
      });
    });
  }

  page.gap();
  if (moreChanges > 0) page.say(`… and ${count(moreChanges, "more change")}`, { style: "dim" });
}

function writeSides(page: Page, { before, after }: Change): void {
  if (before) writeEvidence(page, [{ ...before, note: "before" }], 1);
  if (after) writeEvidence(page, [{ ...after, note: "after" }], 1);
}
