import { eq, getTableColumns, sql } from "drizzle-orm";
import { unique } from "../../base/collections.ts";
import { findRule } from "../../rules/find.ts";
import { NOT_WRONG } from "../../store/patterns.ts";
import {
  bundles,
  clusters,
  events,
  fingerprints,
  issues,
  mergedIssues,
  occurrences,
  patterns,
} from "../../store/schema.ts";
import { among, type Store } from "../../store/store.ts";
import { ticketsOf } from "../bundles/resending.ts";
import type { Context } from "../context.ts";
import { newestFirst, type PageRequest, pageOf } from "../paging.ts";
import { issueView } from "../present.ts";
import { noSuch } from "../problem.ts";
import { iso } from "../time.ts";
import type { EventView, IssueDetail, Page, PatternView } from "../views.ts";
import { countOtherClusters, ISSUE_COLUMNS, similarIssues } from "./similar.ts";

/** The number of an issue that was merged stands for the issue that took it over. */
export async function presentNumbers({ db }: Store, ids: readonly number[]): Promise<number[]> {
  const merged = await db.select().from(mergedIssues).where(among(mergedIssues.id, ids));
  return ids.map((id) => merged.find((row) => row.id === id)?.issueId ?? id);
}

async function ticketsOfBundles({ db }: Store, issueId: number): Promise<string[]> {
  const rows = await db
    .selectDistinct({ ticket: bundles.ticket, laterTickets: bundles.laterTickets })
    .from(occurrences)
    .innerJoin(bundles, eq(bundles.id, occurrences.bundleId))
    .where(eq(occurrences.issueId, issueId))
    .orderBy(occurrences.capturedAt);
  return rows.flatMap(ticketsOf);
}

export async function viewIssue(context: Context, number: number): Promise<IssueDetail> {
  const { store } = context;
  const [id = number] = await presentNumbers(store, [number]);
  const row = await store.db
    .select({ issue: ISSUE_COLUMNS, cluster: clusters })
    .from(issues)
    .innerJoin(clusters, eq(clusters.id, issues.clusterId))
    .where(eq(issues.id, id))
    .get();
  if (!row) throw noSuch("issue", id);

  const [own, tickets, otherClusters, similar] = await Promise.all([
    store.db.select().from(fingerprints).where(eq(fingerprints.issueId, id)),
    ticketsOfBundles(store, id),
    countOtherClusters(store, row.issue),
    similarIssues(context, row.issue),
  ]);
  return {
    ...issueView(context, row),
    tickets: unique([...ticketsOf(row.issue), ...tickets]),
    ownTickets: ticketsOf(row.issue),
    fingerprints: own.map(({ fingerprint }) => fingerprint),
    seenBefore: { times: Math.max(0, row.issue.occurrences - 1), otherClusters },
    similar,
  };
}

export async function listEvents(
  { db }: Store,
  of: { issueId: number } | { clusterId: string },
  request: PageRequest,
): Promise<Page<EventView>> {
  const own = "issueId" in of ? eq(events.issueId, of.issueId) : eq(events.clusterId, of.clusterId);
  const all = db
    .select({ event: events, title: issues.title })
    .from(events)
    .leftJoin(issues, eq(issues.id, events.issueId));
  const rows = await newestFirst(all.$dynamic(), request, [events.id], own);

  return pageOf(
    rows,
    request,
    ({ event }) => [event.id],
    ({ event: { id, at, actor, kind, text, issueId, bundleId }, title }) => ({
      id: String(id),
      at: iso(at),
      actor,
      kind,
      text,
      issue: title === null ? null : { id: String(issueId), title },
      bundle: bundleId,
    }),
  );
}

/** Signatures, by the number of clusters that have shown them. Wrong diagnoses do not count. */
export async function listPatterns(
  { store: { db }, rules }: Context,
  request: PageRequest,
): Promise<Page<PatternView>> {
  const latest = sql`from issues where issues.signature = patterns.signature and ${NOT_WRONG}
    order by last_seen_at desc limit 1`;

  const columns = {
    ...getTableColumns(patterns),
    rule: sql<string | null>`(select rule ${latest})`,
    title: sql<string>`(select title ${latest})`,
    lastSeenAt: sql<number>`(select last_seen_at ${latest})`,
  };
  const all = db.select(columns).from(patterns).$dynamic();
  const rows = await newestFirst(all, request, [patterns.clusters, patterns.signature]);

  return pageOf(
    rows,
    request,
    (row) => [row.clusters, row.signature],
    (row) => ({
      ...row,
      title: findRule(rules, row.rule)?.title ?? row.title,
      lastSeenAt: iso(row.lastSeenAt),
    }),
  );
}
