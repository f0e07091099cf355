import { and, eq, inArray, isNull, type SQL, sql } from "drizzle-orm";
import { clusters, issues } from "../../store/schema.ts";
import { type Choice, issueSearch, matching } from "../../store/search-index.ts";
import type { Store } from "../../store/store.ts";
import { ISSUE_STATUSES, MOST_COUNTED } from "../../store/vocabulary.ts";
import { clustersCalled } from "../clusters.ts";
import type { Context } from "../context.ts";
import { newestFirst, type PageRequest, pageOf } from "../paging.ts";
import { type ClusterIssue, issueView } from "../present.ts";
import type { IssueFilter } from "../requests.ts";
import { knownAssignee, knownCustomer } from "../spellings.ts";
import type { IssueView, Page } from "../views.ts";
import { presentNumbers } from "./issues.ts";
import { ISSUE_COLUMNS } from "./similar.ts";

// A page costs the same however many issues there are, because it is read in order from one index.
// SQLite has no statistics to choose that index by, so these queries choose: a plus before a column
// rules out its index, and a cross join fixes which table leads.

/** If more clusters than this match a name, scanning issues in order finds them soon enough. */
const MOST_RANGES = 10;

/** These can match a large share of all issues, too many to read through for a rare status. */
const INDEXED_WITH_STATUS: readonly Choice["column"][] = [
  issues.assignee,
  issues.signature,
  issues.rule,
  issues.severity,
];

/** By latest upload. A search goes by issue number instead, the order that its index is in. */
export async function listIssues(context: Context, typed: IssueFilter): Promise<Page<IssueView>> {
  const { store } = context;
  const customer = await knownCustomer(store, typed.customer);
  const assignee = typed.assignee === "none" ? "none" : await knownAssignee(store, typed.assignee);
  const filter = { ...typed, customer, assignee };
  const { cluster } = filter;

  const number = /^#(\d{1,12})$/.exec(filter.q ?? "")?.[1];
  const numbers = number ? await presentNumbers(store, [Number(number)]) : undefined;
  const q = number ? undefined : filter.q;

  const called = cluster
    ? await clustersCalled(store, cluster, customer).limit(MOST_RANGES + 1)
    : undefined;
  const clusterIds =
    called && called.length <= MOST_RANGES ? called.map(({ id }) => id) : undefined;
  const choices = choicesOf(filter, clusterIds);
  const others = and(
    cluster && !clusterIds ? eq(sql`+${clusters.name}`, cluster) : undefined,
    assignee === "none" ? isNull(sql`+${issues.assignee}`) : undefined,
    numbers && inArray(issues.id, numbers),
  );
  const queries = (request: PageRequest) =>
    q
      ? [search(store, request, and(matching(q, choices), others))]
      : browse(store, request, choices, others);

  const rows: ClusterIssue[] = (await Promise.all(queries(filter))).flat();
  if (!q) rows.sort((a, b) => b.issue.activeAt - a.issue.activeAt || b.issue.id - a.issue.id);

  const page = pageOf(
    rows,
    filter,
    ({ issue }) => (q ? [issue.id] : [issue.activeAt, issue.id]),
    (row) => issueView(context, row),
  );
  if (!filter.total) return page;

  const counts = await Promise.all(
    queries({ limit: MOST_COUNTED }).map((query) => store.db.$count(sql`${query}`)),
  );
  const total = counts.reduce((sum, each) => sum + each, 0);
  return { ...page, total: Math.min(MOST_COUNTED + 1, total) };
}

/** Those that narrow most come first. */
function choicesOf(filter: IssueFilter, clusterIds: readonly string[] | undefined): Choice[] {
  const given = [
    [issues.clusterId, clusterIds],
    [issues.customer, filter.customer],
    [issues.assignee, filter.assignee === "none" ? undefined : filter.assignee],
    [issues.signature, filter.signature],
    [issues.rule, filter.rule],
    [issues.severity, filter.severity],
    [issues.status, filter.status],
  ] as const;

  return given.flatMap(([column, value]) =>
    value ? [{ column, values: [...new Set([value].flat())] }] : [],
  );
}

function unindexed({ column, values }: Choice): SQL {
  return inArray(sql`+${column}`, values);
}

const SELECTION = { issue: ISSUE_COLUMNS, cluster: clusters };
const OWN_CLUSTER = eq(clusters.id, issues.clusterId);

/**
 * The ranges of one index that hold the leading filter's issues, and the filters that are left.
 * Each range is read by itself: together they would need sorting.
 */
function plan(choices: readonly Choice[]): { ranges: (SQL | undefined)[]; rest: Choice[] } {
  const [leading, ...rest] = choices;
  if (!leading) return { ranges: [undefined], rest };

  const ranges = leading.values.map((value) => sql`${leading.column} = ${value}`);
  if (!INDEXED_WITH_STATUS.includes(leading.column)) return { ranges, rest };

  const byStatus = rest.find(({ column }) => column === issues.status);
  const statuses = (byStatus?.values ?? ISSUE_STATUSES).map(
    (each) => sql`${issues.status} = ${each}`,
  );
  return {
    ranges: ranges.flatMap((range) => statuses.map((status) => and(range, status))),
    rest: rest.filter((choice) => choice !== byStatus),
  };
}

function browse(
  { db }: Store,
  request: PageRequest,
  choices: readonly Choice[],
  others: SQL | undefined,
) {
  const { ranges, rest } = plan(choices);
  const order = [issues.activeAt, issues.id];
  return ranges.map((range) => {
    const all = db.select(SELECTION).from(issues).crossJoin(clusters).$dynamic();
    return newestFirst(all, request, order, range, ...rest.map(unindexed), others, OWN_CLUSTER);
  });
}

function search({ db }: Store, request: PageRequest, conditions: SQL | undefined) {
  const all = db.select(SELECTION).from(issueSearch).crossJoin(issues).crossJoin(clusters);
  const isMatch = eq(issues.id, issueSearch.rowid);
  return newestFirst(
    all.$dynamic(),
    request,
    [issueSearch.rowid],
    conditions,
    isMatch,
    OWN_CLUSTER,
  );
}
