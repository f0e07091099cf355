import { and, eq, isNull } from "drizzle-orm";
import type { Report } from "../../analysis/report.ts";
import {
  bundleNodes,
  events,
  fingerprints,
  type Issue,
  issues,
  type Occurrence,
  occurrences,
} from "../../store/schema.ts";
import { among, writeRows } from "../../store/store.ts";
import { updateBundle } from "../bundles/bundles.ts";
import { getCluster, nodeUidsOf } from "../clusters.ts";
import { noteGoneIssues } from "./gone-issues.ts";
import type { Ledger } from "./ledger.ts";
import { carryOver, merge } from "./moving.ts";
import { blankEvents, dropDeliveries, ofBundlesElsewhere, restate } from "./restating.ts";
import {
  countOccurrence,
  describeAgain,
  type Filed,
  openIssue,
  reserveNumbers,
  type Sighting,
  sightingsOf,
  withdrawOccurrence,
} from "./sightings.ts";

export const MOVED_AWAY = "A bundle that showed it was moved to another cluster";

/** What a bundle counted towards before this change. */
export interface Earlier {
  readonly occurrence: Occurrence;
  readonly issue: Issue;
}

export async function earlierOf(ledger: Ledger, bundleId: string): Promise<Earlier[]> {
  const rows = await ledger.context.store.db
    .select({ occurrence: occurrences, issue: issues })
    .from(occurrences)
    .innerJoin(issues, eq(issues.id, occurrences.issueId))
    .where(eq(occurrences.bundleId, bundleId));
  return rows.map(({ occurrence, issue }) => ({ occurrence, issue: ledger.track(issue) }));
}

export async function issuesByFingerprint(
  ledger: Ledger,
  clusterId: string,
  wanted: readonly string[],
): Promise<Map<string, Issue>> {
  if (wanted.length === 0) return new Map();

  const rows = await ledger.context.store.db
    .select({ fingerprint: fingerprints.fingerprint, issue: issues })
    .from(fingerprints)
    .innerJoin(issues, eq(issues.id, fingerprints.issueId))
    .where(and(eq(fingerprints.clusterId, clusterId), among(fingerprints.fingerprint, wanted)));
  return new Map(rows.map(({ fingerprint, issue }) => [fingerprint, ledger.track(issue)]));
}

/**
 * Makes the cluster's issues agree with this bundle's report. It serves a first analysis, a later
 * one and a move alike, and counts only the difference from what the bundle counted before.
 */
export async function fileBundle(ledger: Ledger, filed: Filed, report: Report): Promise<void> {
  const { bundle, cluster } = filed;
  const earlier = bundle.clusterId ? await earlierOf(ledger, bundle.id) : [];
  const moved = bundle.clusterId !== null && bundle.clusterId !== cluster.id;

  const sightings = [...sightingsOf(report), ...earlier.flatMap(ownDiagnosis)];
  const matches = await match(ledger, filed, sightings, earlier);
  const unclaimed = new Set(earlier.map(({ issue }) => issue));
  let number = await reserveNumbers(ledger.context.store, sightings.length - matches.size);

  const counted = new Map<Issue, Sighting>();
  for (const sighting of sightings) {
    const known = matches.get(sighting.fingerprint);
    if (!known) {
      const issue = openIssue(ledger, number++, sighting, filed);
      if (!moved) ledger.notify("issue.opened", issue, cluster);
      counted.set(issue, sighting);
    } else if (!counted.has(known)) {
      describeAgain(ledger, known, sighting, filed);
      if (!unclaimed.delete(known)) countOccurrence(ledger, known, filed);
      counted.set(known, sighting);
    }
  }

  const lost = earlier.filter(({ issue }) => unclaimed.has(issue));
  const why = moved ? MOVED_AWAY : `${bundle.name} no longer shows it when analysed again`;
  const staying = await withdraw(ledger, lost, matches, why);

  writeOccurrences(ledger, filed, counted);
  place(ledger, filed, report);
  if (moved) {
    writeFingerprints(ledger, cluster.id, matches);
    await leave(ledger, filed, staying);
  } else {
    await restate(ledger, cluster, staying.filter(isStillShown), bundle.id);
  }
  await noteGoneIssues(ledger, filed, report, counted);
}

/** Takes the occurrences away, and returns those of their issues that stay. */
async function withdraw(
  ledger: Ledger,
  lost: readonly Earlier[],
  matches: ReadonlyMap<string, Issue>,
  why: string,
): Promise<Issue[]> {
  const staying: Issue[] = [];
  for (const { issue, occurrence } of lost) {
    const heir = matches.get(occurrence.fingerprint);
    if (heir && issue.occurrences === 1) await merge(ledger, issue, heir);
    else if (withdrawOccurrence(ledger, issue, why)) staying.push(issue);
  }
  return staying;
}

function isStillShown(issue: Issue): boolean {
  return issue.occurrences > 0;
}

/** Nothing of a moved bundle stays in the cluster that it was in, nor comes along from there. */
async function leave(ledger: Ledger, { bundle, cluster }: Filed, staying: Issue[]): Promise<void> {
  const { store } = ledger.context;
  const from = await getCluster(store, bundle.clusterId ?? cluster.id);

  await restate(ledger, from, staying, bundle.id);
  ledger.add(blankEvents(store, ofBundlesElsewhere(store, [from.id, cluster.id])));
  if (from.customer !== cluster.customer) {
    ledger.add(
      dropDeliveries(store, bundle.id),
      updateBundle(store, bundle.id, { clusterName: cluster.name }),
    );
  }
}

function ownDiagnosis({ issue, occurrence }: Earlier): Sighting[] {
  if (occurrence.finding) return [];
  const { rule, signature, title, summary, severity } = issue;
  const { fingerprint } = occurrence;
  return [{ rule, signature, title, summary, severity, fingerprint, finding: null }];
}

/** The existing issue of each fingerprint that has one. */
async function match(
  ledger: Ledger,
  filed: Filed,
  sightings: readonly Sighting[],
  earlier: readonly Earlier[],
): Promise<Map<string, Issue>> {
  const { bundle, cluster } = filed;
  const wanted = sightings.map((sighting) => sighting.fingerprint);
  const matches = await issuesByFingerprint(ledger, cluster.id, wanted);
  if (bundle.clusterId === null || bundle.clusterId === cluster.id) return matches;

  const unmatched = wanted.filter((fingerprint) => !matches.has(fingerprint));
  const onlyHere = new Set(earlier.map(({ issue }) => issue).filter((it) => it.occurrences === 1));
  const before = await issuesByFingerprint(ledger, bundle.clusterId, unmatched);
  for (const [fingerprint, issue] of before) {
    if (!onlyHere.has(issue)) continue;
    if (issue.clusterId !== cluster.id) await carryOver(ledger, issue, filed);
    matches.set(fingerprint, issue);
  }
  return matches;
}

/** An occurrence names one fingerprint, and its issue can have more. */
function writeFingerprints(
  ledger: Ledger,
  clusterId: string,
  matches: ReadonlyMap<string, Issue>,
): void {
  const rows = [...matches].map(([fingerprint, { id }]) => ({
    clusterId,
    fingerprint,
    issueId: id,
  }));
  const key = [fingerprints.clusterId, fingerprints.fingerprint];
  ledger.add(...writeRows(ledger.context.store, fingerprints, rows, key));
}

/** Adds the occurrences, and leads each fingerprint to its issue from now on. */
export function addOccurrences(
  ledger: Ledger,
  { bundle, cluster, capturedAt }: Filed,
  counted: ReadonlyMap<Issue, Sighting>,
): void {
  const { store } = ledger.context;
  const rows = [...counted].map(([issue, { fingerprint, finding }]) => ({
    bundleId: bundle.id,
    clusterId: cluster.id,
    issueId: issue.id,
    fingerprint,
    finding,
    capturedAt,
  }));

  ledger.add(
    ...writeRows(store, occurrences, rows, [occurrences.bundleId, occurrences.issueId]),
    ...writeRows(store, fingerprints, rows, [fingerprints.clusterId, fingerprints.fingerprint]),
  );
}

function writeOccurrences(
  ledger: Ledger,
  filed: Filed,
  counted: ReadonlyMap<Issue, Sighting>,
): void {
  const { db } = ledger.context.store;
  ledger.add(db.delete(occurrences).where(eq(occurrences.bundleId, filed.bundle.id)));
  addOccurrences(ledger, filed, counted);
}

/** Puts the bundle itself in the cluster, with the UIDs by which later bundles will find it. */
function place(ledger: Ledger, filed: Filed, report: Report): void {
  const { bundle, cluster, capturedAt, timePrecision } = filed;
  const { store } = ledger.context;
  const { id: bundleId } = bundle;
  const { id: clusterId, customer } = cluster;
  const nodes = nodeUidsOf(report).map((uid) => ({ bundleId, uid, customer }));

  ledger.add(
    updateBundle(store, bundleId, { clusterId, customer, capturedAt, timePrecision }),
    store.db.delete(bundleNodes).where(eq(bundleNodes.bundleId, bundleId)),
    ...writeRows(store, bundleNodes, nodes),
  );

  const arrival = and(eq(events.bundleId, bundleId), isNull(events.issueId));
  const told = { clusterId, text: `${bundle.name}: ${report.summary}` };
  const uploaded = { bundleId, at: bundle.createdAt, actor: bundle.uploaderName };
  ledger.add(
    bundle.clusterId === null
      ? store.db.insert(events).values({ ...told, ...uploaded, kind: "uploaded" })
      : store.db.update(events).set(told).where(arrival),
  );
}
