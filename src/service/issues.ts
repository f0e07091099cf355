import { and, desc, eq, inArray, type SQL, sql } from "drizzle-orm";
import { integer, sqliteTable } from "drizzle-orm/sqlite-core";
import { findRule } from "../rules/index.ts";
import type { Severity } from "../rules/rule.ts";
import { clusters, events, fingerprints, issues } from "../store/schema.ts";
import { searchQuery } from "../store/search-terms.ts";
import type { Store } from "../store/store.ts";
import { type IssueStatus, UNRESOLVED } from "../store/vocabulary.ts";
import { clustersCalled } from "./clusters.ts";
import type { Context } from "./context.ts";
import { newestFirst, type PageRequest, pageOf, readCursor } from "./paging.ts";
import { issueView } from "./present.ts";
import { Problem } from "./problem.ts";
import { countOtherClusters, ISSUE_COLUMNS, similarIssues } from "./similar.ts";
import { iso } from "./time.ts";
import type { EventView, IssueDetail, IssueView, Page, PatternView } from "./views.ts";

/** The FTS5 table, which the migration makes. */
const issueSearch = sqliteTable("issue_search", { rowid: integer("rowid").notNull() });

export function noSuchIssue(id: number): Problem {
  return new Problem("not-found", `There is no issue ${id}. GET /v1/issues lists them.`);
}

export interface IssueFilter extends PageRequest {
  readonly status?: readonly IssueStatus[];
  readonly severity?: readonly Severity[];
  readonly rule?: string;
  readonly signature?: string;
  readonly customer?: string;
  readonly cluster?: string;
  /** `none` is nobody. */
  readonly assignee?: string;
  readonly q?: string;
}

/**
 * The first filter given, in order of how much each narrows, picks the index. A plus before a
 * column keeps SQLite, which has no statistics on D1, from picking that column's index instead.
 */
function conditionsOf(store: Store, filter: IssueFilter): SQL[] {
  const { cluster, customer, signature, rule, assignee, status, severity, q } = filter;
  const filters = [
    [issues.clusterId, cluster && clustersCalled(store, cluster)],
    [issues.customer, customer && sql`= ${customer}`],
    [issues.assignee, assignee && assignee !== "none" && sql`= ${assignee}`],
    [issues.signature, signature && sql`= ${signature}`],
    [issues.rule, rule && sql`= ${rule}`],
    [issues.status, status && sql`in ${[...new Set(status)]}`],
    [issues.severity, severity && sql`in ${[...new Set(severity)]}`],
    [issues.assignee, assignee === "none" && sql`is null`],
  ] as const;

  return filters
    .flatMap(([column, test]) => (test ? [{ column, test }] : []))
    .map(({ column, test }, index) =>
      index === 0 && !q ? sql`${column} ${test}` : sql`+${column} ${test}`,
    );
}

/** By latest upload. A search goes by issue number instead, the order that its index is in. */
export async function listIssues(context: Context, filter: IssueFilter): Promise<Page<IssueView>> {
  const { store } = context;
  const { q } = filter;
  const paging = q
    ? newestFirst(filter, issueSearch.rowid)
    : newestFirst(filter, issues.activeAt, issues.id);

  const select = store.db.select({ issue: ISSUE_COLUMNS, cluster: clusters });
  const source = q ? select.from(issueSearch).crossJoin(issues) : select.from(issues);
  const matching = q
    ? [sql`${issueSearch} match ${searchQuery(q)}`, eq(issues.id, issueSearch.rowid)]
    : [];

  // SQLite keeps the order of a cross join, so the index that gives the page's order leads.
  const rows = await source
    .crossJoin(clusters)
    .where(
      and(
        ...matching,
        ...conditionsOf(store, filter),
        paging.after,
        eq(clusters.id, issues.clusterId),
      ),
    )
    .orderBy(...paging.order)
    .limit(paging.rows);

  return pageOf(
    rows,
    filter,
    ({ issue }) => (q ? [issue.id] : [issue.activeAt, issue.id]),
    (row) => issueView(context, row),
  );
}

export async function viewIssue(context: Context, id: number): Promise<IssueDetail> {
  const { store } = context;
  const row = await store.db
    .select({ issue: ISSUE_COLUMNS, cluster: clusters })
    .from(issues)
    .innerJoin(clusters, eq(clusters.id, issues.clusterId))
    .where(eq(issues.id, id))
    .get();
  if (!row) throw noSuchIssue(id);

  const [own, otherClusters, similar] = await Promise.all([
    store.db.select().from(fingerprints).where(eq(fingerprints.issueId, id)),
    countOtherClusters(store, row.issue),
    similarIssues(context, row.issue),
  ]);
  return {
    ...issueView(context, row),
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
  const paging = newestFirst(request, events.id);
  const own = "issueId" in of ? eq(events.issueId, of.issueId) : eq(events.clusterId, of.clusterId);
  const rows = await db
    .select({ event: events, title: issues.title })
    .from(events)
    .leftJoin(issues, eq(issues.id, events.issueId))
    .where(and(own, paging.after))
    .orderBy(...paging.order)
    .limit(paging.rows);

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
  { db }: Store,
  request: PageRequest,
): Promise<Page<PatternView>> {
  const affected = sql<number>`count(distinct ${issues.clusterId})`;
  const [count, signature] = request.cursor ? readCursor(request.cursor, 2) : [];

  const rows = await db
    .select({
      signature: issues.signature,
      rule: issues.rule,
      title: issues.title,
      clusters: affected,
      issues: sql<number>`count(*)`,
      unresolved: sql<number>`sum(${inArray(issues.status, [...UNRESOLVED])})`,
      resolved: sql<number>`sum(${eq(issues.status, "resolved")})`,
      lastSeenAt: sql<number>`max(${issues.lastSeenAt})`,
    })
    .from(issues)
    .where(sql`${issues.status} != 'wrong'`)
    .groupBy(issues.signature)
    .having(
      request.cursor
        ? sql`(${affected}, ${issues.signature}) < (${count}, ${signature})`
        : undefined,
    )
    .orderBy(desc(affected), desc(issues.signature))
    .limit(request.limit + 1);

  return pageOf(
    rows,
    request,
    (row) => [row.clusters, row.signature],
    (row) => ({
      ...row,
      title: findRule(row.rule ?? "")?.title ?? row.title,
      lastSeenAt: iso(row.lastSeenAt),
    }),
  );
}
