import type { Change, Comparison, Finding, PathSummary, Report } from "../analysis/report.ts";
import { groupBy, unique } from "../base/collections.ts";
import { count, listOf } from "../base/words.ts";
import type { Notice } from "../model/facts/source.ts";
import type { Command, Tried } from "../rules/kit/rule.ts";
import type { TraceRequest } from "../trace/types.ts";
import type { StoredFinding, StoredReport } from "./stored.ts";

// Plain sentences that the terminal and Markdown reports share. Each renderer escapes them.

export function place({ path, line }: { path: string; line?: number }): string {
  return line === undefined ? path : `${path}:${line}`;
}

/** One notice for each message, at its first place. */
export function foldNotices(notices: readonly Notice[]): Notice[] {
  const alike = [...groupBy(notices, ({ message }) => message).values()];
  return alike.map(([first, ...others]) => {
    if (others.length === 0) return first;
    return { ...first, message: `${first.message} (and in ${count(others.length, "more place")})` };
  });
}

function dotted(parts: readonly (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}

export function describeCaptureTime(iso: string, precision: Report["timePrecision"]): string {
  if (precision === "day") return iso.slice(0, 10);
  return `${iso.slice(0, 16).replace("T", " ")} ${precision === "local" ? "local time" : "UTC"}`;
}

function describeServiceProxy({ serviceProxy, proxyMode }: Report["states"][number]) {
  if (serviceProxy && serviceProxy !== "kube-proxy") return `Services by ${serviceProxy}`;
  return proxyMode ? `${proxyMode} mode` : serviceProxy;
}

export function describeCluster(report: Report): string {
  const state = report.states[report.coverage.state];
  const nodes = state?.nodes.length ?? 0;

  return dotted([
    [state?.installer, state?.version].filter(Boolean).join(" "),
    state?.networkPlugin,
    state && describeServiceProxy(state),
    nodes > 0 && count(nodes, "host"),
    report.capturedAt && `captured ${describeCaptureTime(report.capturedAt, report.timePrecision)}`,
  ]);
}

/** Empty unless the input shows several states, which `--state` picks among by these numbers. */
export function describeStates(report: Report): string[] {
  if (report.states.length < 2) return [];
  return report.states.map(({ description }, index) => `State ${index}: ${description}`);
}

export function describeFinding(finding: Finding, severalStates: boolean): string {
  return dotted([
    finding.rule,
    finding.confidence,
    finding.nodes.length > 0 && `on ${listOf(finding.nodes, 4)}`,
    severalStates && `state ${finding.state}`,
    finding.fixedIn !== undefined && `fixed in the later state ${finding.fixedIn}`,
  ]);
}

/** This cluster's own history, without anything that the support team wrote. */
export function seenHere({ issue, seenBefore }: StoredFinding): string | undefined {
  if (!seenBefore?.times) return undefined;

  const since = issue ? `, first on ${issue.firstSeenAt.slice(0, 10)}` : "";
  const returned = issue?.status === "regressed" ? " It had been resolved, and has returned." : "";
  return `Seen before: ${count(seenBefore.times, "time")} on this cluster${since}.${returned}`;
}

export function seenElsewhere({ seenBefore }: StoredFinding): string | undefined {
  if (!seenBefore?.otherClusters) return undefined;
  return `Seen before: this kind of fault on ${count(seenBefore.otherClusters, "other cluster")}.`;
}

export function describeExpiry({ originalExpiresAt }: StoredReport): string | undefined {
  if (!originalExpiresAt) return undefined;
  return `The original upload expires on ${originalExpiresAt.slice(0, 10)}. This report stays.`;
}

export function describeRequest({ from, via, proto, to }: TraceRequest): string {
  return `${proto ?? "tcp"} from ${from}${via ? ` via ${via}` : ""} to ${to}`;
}

export function describePath(path: PathSummary): string {
  const alike = path.represents > 1 ? ` (${path.represents - 1} like it not traced)` : "";
  return `${path.description}${alike}: ${describePathOutcome(path)}`;
}

/** One branch that is stopped settles the status, while the others may leave the outcome open. */
function describePathOutcome({ status, outcome }: PathSummary): string {
  const isOpen = outcome === "unknown" || outcome === "mixed";
  if (isOpen && status === "broken") return "some or all connections fail";
  if (isOpen && status === "intended") return "some or all connections are stopped";
  return outcome;
}

export function describeChange({ node, what }: Change): string {
  return node ? `${node}: ${what}` : what;
}

/** Commands under the place to run them, each once. */
export function commandsByPlace(commands: readonly Command[]): [string, string[]][] {
  return [...groupBy(commands, ({ on }) => on)].map(([on, group]) => [
    on,
    unique(group.map(({ command }) => command)),
  ]);
}

export interface PathGroup {
  readonly change: keyof Comparison["paths"];
  readonly heading: string;
  readonly paths: readonly PathSummary[];
}

export interface FateGroup {
  readonly heading: string;
  readonly news: "good" | "bad" | "open";
  readonly findings: readonly (Finding & { readonly why?: string })[];
}

/** A comparison's findings, the most pressing first, without the empty groups. */
export function fateGroups({ findings }: Comparison): FateGroup[] {
  const groups: FateGroup[] = [
    { heading: "New", news: "bad", findings: findings.new },
    { heading: "Remaining", news: "bad", findings: findings.remaining },
    { heading: "Relieved, will return", news: "open", findings: findings.relieved },
    { heading: "Not checked", news: "open", findings: findings.notChecked },
    { heading: "Gone", news: "good", findings: findings.gone },
  ];
  return groups.filter((group) => group.findings.length > 0);
}

const PATH_HEADINGS = [
  ["broke", "Paths that broke"],
  ["opened", "Paths that opened, which were closed on purpose"],
  ["closed", "Paths that are now closed on purpose"],
  ["healed", "Paths that healed"],
] as const;

/** The lists of changed paths that have any, the most worrying first. */
export function pathGroups({ paths }: Comparison): PathGroup[] {
  const changed = PATH_HEADINGS.filter(([change]) => paths[change].length > 0);
  return changed.map(([change, heading]) => ({ change, heading, paths: paths[change] }));
}

export function describeTried({ result, healed, broke, opened }: Tried): string {
  if (result === "not-modelled") return "Not proved: the model cannot show what this fix does.";
  const paths = (amount: number) => (amount === 0 ? "none" : count(amount, "path"));
  const gain = result === "heals" && healed === 0 ? "ends this finding" : `heals ${paths(healed)}`;
  const stays = result === "partly" && broke + opened === 0 ? " This finding stays." : "";
  return `Tried on the model: ${gain}, breaks ${paths(broke)}, opens ${paths(opened)}.${stays}`;
}
