import { describeDamage } from "../../analysis/damage.ts";
import type { Lead, Report } from "../../analysis/report.ts";
import {
  describeCaptured,
  describeReachability,
  describeRuleCounts,
  describeUnchecked,
  stoppedPaths,
} from "../coverage.ts";
import { outline } from "../outline.ts";
import { REASONS_HEADING, reasonsToShow } from "../reasons.ts";
import type { StoredReport } from "../stored.ts";
import {
  describeCluster,
  describeExpiry,
  describePath,
  describeStates,
  foldNotices,
  place,
} from "../wording.ts";
import { answerBlocks } from "./answer.ts";
import { code, prose } from "./escape.ts";
import { causeBlocks, titleItem } from "./finding.ts";
import {
  type Block,
  bullets,
  byteLength,
  commandBlocks,
  fitted,
  folded,
  joined,
  quotations,
  section,
} from "./parts.ts";

export interface MarkdownOptions {
  /** Bytes of UTF-8, and so no more characters either. Detail goes first, then the later parts. */
  readonly maxBytes?: number;
  /** Say on how many other clusters a server has seen each fault. They are never named. */
  readonly countOtherClusters?: boolean;
}

const HEADINGS: Record<Report["verdict"], string> = {
  faults: "faults found",
  clean: "clean",
  inconclusive: "inconclusive",
};

const MOST_LEADS = 5;
const MOST_QUOTED = 3;
const MOST_LISTED = 10;

/** Fit for a customer's ticket: it holds no other cluster's name, no note and no link. */
export function renderMarkdown(report: StoredReport, options: MarkdownOptions = {}): string {
  const { maxBytes = Number.POSITIVE_INFINITY, countOtherClusters = false } = options;

  const full = `${joined(reportBlocks(report, countOtherClusters, false))}\n`;
  if (byteLength(full) <= maxBytes) return full;
  return fitted(reportBlocks(report, countOtherClusters, true), maxBytes);
}

function reportBlocks(report: StoredReport, countOtherClusters: boolean, brief: boolean): Block[] {
  const detail = { severalStates: report.states.length > 1, countOtherClusters, brief };
  const expiry = describeExpiry(report);

  return [
    ...(report.answer ? answerBlocks(report.answer) : []),
    ...openingBlocks(report),
    prose(describeCluster(report)),
    bullets(describeStates(report).map(prose), MOST_LISTED),
    reasonsBlock(report),
    ...outline(report.findings).flatMap((cause) => causeBlocks(cause, detail)),
    latentBlock(report),
    ...leadBlocks(report.leads),
    mutedBlock(report),
    gapsBlock(report),
    reachabilityBlock(report),
    coverageBlock(report),
    noticesBlock(report),
    expiry && prose(expiry),
  ];
}

/** What the team found comes first, and then a verdict of "no fault" would mislead. */
function openingBlocks({ verdict, summary, damage, diagnoses = [] }: StoredReport): Block[] {
  const standing = diagnoses.filter(({ status }) => status !== "wrong");
  if (standing.length === 0) return [`## deadhop: ${HEADINGS[verdict]}`, prose(summary)];

  const ofRules = verdict === "faults" ? summary : describeDamage(damage);
  return [
    `## deadhop: ${HEADINGS.faults}`,
    ...standing.map((own) =>
      joined([`### Our diagnosis: ${prose(own.title)}`, prose(own.summary)]),
    ),
    ofRules && prose(ofRules),
  ];
}

function reasonsBlock(report: Report): Block {
  const blocks = reasonsToShow(report).map(({ text, evidence, collect }) =>
    joined([prose(text), quotations(evidence, MOST_QUOTED), commandBlocks(collect)]),
  );
  return blocks.length > 0 && joined([`### ${REASONS_HEADING}`, ...blocks]);
}

function latentBlock({ latent }: Report): Block {
  const items = latent.map(({ why, evidence }) => joined([prose(why), quotations(evidence, 1)]));
  return section("Not broken now, but will return", items, MOST_LISTED);
}

function leadBlocks(leads: readonly Lead[]): Block[] {
  if (leads.length === 0) return [];

  const blocks = leads
    .slice(0, MOST_LEADS)
    .map(({ title, rule, why, evidence, collect }, index) =>
      joined([
        `#### ${index + 1}. ${prose(title)} (${code(rule)})`,
        prose(why),
        quotations(evidence, 1),
        commandBlocks(collect),
      ]),
    );
  const introduction = "None of these is established. The output of the commands would tell.";
  return [joined(["### Leads, the likeliest first", introduction]), ...blocks];
}

/** Markdown is sent to customers, and a mute's reason is written for the team. */
function mutedBlock({ findings }: Report): Block {
  return section("Muted", findings.filter(({ muted }) => muted).map(titleItem));
}

function gapsBlock({ verdict, leads, coverage }: Report): Block {
  if (verdict !== "inconclusive" || coverage.collect.length === 0) return undefined;

  const commands = commandBlocks(coverage.collect);
  return leads.length > 0
    ? folded("What a full check still needs", [commands])
    : joined(["### Still needed", commands]);
}

function reachabilityBlock({ reachability }: Report): Block {
  if (reachability.paths.length === 0) return undefined;

  const stopped = stoppedPaths(reachability).map((path) =>
    prose(describePath(path) + (path.status === "intended" ? " on purpose" : "")),
  );
  return folded("Reachability", [
    prose(describeReachability(reachability)),
    bullets(stopped, MOST_LISTED),
    prose(reachability.covered),
  ]);
}

function coverageBlock(report: Report): Block {
  const unchecked = describeUnchecked(report, false).map(prose);

  return folded("What was checked", [
    bullets([...describeCaptured(report), describeRuleCounts(report)].map(prose)),
    unchecked.length > 0 && joined(["Could not be checked:", bullets(unchecked)]),
  ]);
}

function noticesBlock({ notices }: Report): Block {
  const items = foldNotices(notices).map(
    (notice) => `${code(place(notice))}: ${prose(notice.message)}`,
  );
  return items.length > 0 && folded(`Notices (${items.length})`, [bullets(items, MOST_LISTED)]);
}
