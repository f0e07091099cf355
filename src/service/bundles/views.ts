import { eq, inArray, or, type SQL, sql } from "drizzle-orm";
import type { Finding, Report } from "../../analysis/report.ts";
import { readReport } from "../../store/reports.ts";
import {
  type Bundle,
  bundles,
  type Cluster,
  clusters,
  fingerprints,
  issues,
  occurrences,
} from "../../store/schema.ts";
import { hasScope, isTied, type Principal } from "../access/access.ts";
import { clustersCalled, getCluster } from "../clusters.ts";
import type { Context } from "../context.ts";
import { joinsAnIssue } from "../issues/sightings.ts";
import { countOtherClusters, ISSUE_COLUMNS, similarIssues } from "../issues/similar.ts";
import { newestFirst, pageOf } from "../paging.ts";
import { clusterRef, issueView, portalUrl } from "../present.ts";
import type { BundleFilter } from "../requests.ts";
import { knownCustomer } from "../spellings.ts";
import { DAY, iso } from "../time.ts";
import type {
  BundleDetail,
  BundleSummary,
  BundleView,
  ListedBundle,
  Page,
  TrackedFinding,
} from "../views.ts";
import { ticketsOf } from "./resending.ts";
import { contentsOf } from "./stored-input.ts";

/** Beyond this many kinds of fault in one report, the rest go without their matches. */
const MOST_SIGNATURES = 100;

/** The team can move a bundle to a cluster that its uploader has no business knowing. */
function mayKnow(viewer: Principal, cluster: Cluster): boolean {
  if (!isTied(viewer)) return true;
  return (
    cluster.customer === (viewer.customer ?? "") && [null, cluster.name].includes(viewer.cluster)
  );
}

function shownTime({
  capturedAt,
  timePrecision,
}: Bundle): Pick<BundleSummary, "capturedAt" | "timePrecision"> {
  if (capturedAt === null || timePrecision === "unknown") return {};
  return {
    capturedAt: iso(capturedAt),
    timePrecision: timePrecision === "exact" ? undefined : timePrecision,
  };
}

function summaryOf(context: Context, bundle: Bundle, cluster: Cluster | undefined): BundleSummary {
  return {
    id: bundle.id,
    status: bundle.status,
    url: portalUrl(context, "bundles", bundle.id),
    name: bundle.name,
    cluster: cluster ? clusterRef(cluster) : null,
    ticket: bundle.ticket,
    uploadedBy: bundle.uploaderName,
    uploadedAt: iso(bundle.createdAt),
    ...shownTime(bundle),
    verdict: bundle.verdict ?? undefined,
    summary: bundle.summary ?? undefined,
    error: bundle.error ?? undefined,
  };
}

async function detailOf(
  context: Context,
  bundle: Bundle,
  cluster?: Cluster,
): Promise<BundleDetail> {
  const { uploads, files } = await contentsOf(context.store, bundle.id);
  const expiry = (createdAt = bundle.createdAt) =>
    iso(createdAt + context.settings.retentionDays * DAY);

  return {
    ...summaryOf(context, bundle, cluster),
    names: [bundle.name, ...bundle.laterNames],
    tickets: ticketsOf(bundle),
    symptom: bundle.symptom,
    files: files.map(({ name, size, upload }) => ({
      name,
      size,
      expiresAt: expiry(uploads[upload]?.createdAt),
      expired: uploads[upload]?.blobKey === null,
    })),
    originalExpiresAt: expiry(uploads.at(-1)?.createdAt),
  };
}

export async function viewBundle(
  context: Context,
  viewer: Principal,
  bundle: Bundle,
): Promise<BundleView> {
  const { store } = context;
  if (bundle.clusterId === null) return detailOf(context, bundle);

  const [filedUnder, report] = await Promise.all([
    getCluster(store, bundle.clusterId),
    readReport(store, bundle.id),
  ]);
  const cluster = mayKnow(viewer, filedUnder) ? filedUnder : undefined;
  const detail = await detailOf(context, bundle, cluster);
  if (!report) return detail;

  const tracking = cluster && (await track(context, viewer, bundle, cluster, report));
  const { capturedAt, timePrecision } = detail;
  return { ...detail, ...report, capturedAt, timePrecision, ...tracking };
}

type Matches = Pick<TrackedFinding, "similar"> & { otherClusters?: number };

/** What the cluster's issues, and other clusters', add to a report. */
async function track(
  context: Context,
  viewer: Principal,
  bundle: Bundle,
  cluster: Cluster,
  report: Report,
): Promise<Pick<BundleDetail, "diagnoses"> & { findings: TrackedFinding[] }> {
  const isTeam = hasScope(viewer, "triage");
  const rows = await context.store.db
    .select({
      seen: occurrences.fingerprint,
      known: fingerprints.fingerprint,
      issue: ISSUE_COLUMNS,
    })
    .from(occurrences)
    .innerJoin(issues, eq(issues.id, occurrences.issueId))
    .leftJoin(fingerprints, eq(fingerprints.issueId, issues.id))
    .where(eq(occurrences.bundleId, bundle.id));
  const byFingerprint = new Map(
    rows.flatMap(({ seen, known, issue }) => [seen, known].map((each) => [each, issue] as const)),
  );

  const joined = report.findings.filter((finding) => joinsAnIssue(report, finding));
  const matches = new Map<string, Matches>();
  for (const { signature, rule } of isTied(viewer) ? [] : joined) {
    if (matches.has(signature) || matches.size >= MOST_SIGNATURES) continue;

    const kind = { signature, rule, clusterId: cluster.id };
    const otherClusters = await countOtherClusters(context.store, kind);
    const similar = isTeam && otherClusters > 0 ? await similarIssues(context, kind) : [];
    matches.set(signature, { otherClusters, similar: isTeam ? similar : undefined });
  }

  function tracked(finding: Finding): TrackedFinding {
    const issue = byFingerprint.get(finding.fingerprint);
    if (!issue || !joinsAnIssue(report, finding)) return finding;

    const { otherClusters, similar } = matches.get(finding.signature) ?? {};
    const { id, status, occurrences: count, firstSeenAt } = issue;
    return {
      ...finding,
      issue: { id: String(id), status, occurrences: count, firstSeenAt: iso(firstSeenAt) },
      seenBefore: { times: count - 1, otherClusters },
      similar,
    };
  }

  const own = rows.filter(({ issue }) => issue.manual);
  return {
    findings: report.findings.map(tracked),
    diagnoses: isTeam ? own.map(({ issue }) => issueView(context, { issue, cluster })) : undefined,
  };
}

function sentWith(ticket: string): SQL | undefined {
  // The first condition is spelled as in the index, which SQLite uses only then.
  const later = sql`select resent.id from ${bundles} resent, json_each(resent.later_tickets) each
    where resent.later_tickets != '[]' and each.value = ${ticket}`;
  return or(eq(bundles.ticket, ticket), sql`${bundles.id} in (${later})`);
}

export async function listBundles(
  context: Context,
  viewer: Principal,
  filter: BundleFilter,
): Promise<Page<ListedBundle>> {
  const { store } = context;
  const { status, verdict, cluster, ticket, issue } = filter;
  const customer = await knownCustomer(store, filter.customer);

  const showing = (issueId: number) =>
    store.db
      .select({ id: occurrences.bundleId })
      .from(occurrences)
      .where(eq(occurrences.issueId, issueId));
  // The plus keeps SQLite off the long index by status where a shorter one serves.
  const isNarrowed = customer || cluster || ticket || issue;
  const statusColumn = isNarrowed ? sql`+${bundles.status}` : sql`${bundles.status}`;
  // Occurrences are written in the report's order, which has root causes first.
  const cause = sql<string | null>`(select finding ->> 'title' from occurrences
    where bundle_id = bundles.id and finding is not null order by rowid limit 1)`;

  const all = store.db
    .select({ bundle: bundles, cluster: clusters, cause })
    .from(bundles)
    .leftJoin(clusters, eq(clusters.id, bundles.clusterId));
  const rows = await newestFirst(
    all.$dynamic(),
    filter,
    [bundles.createdAt, bundles.id],
    hasScope(viewer, "triage") ? undefined : eq(bundles.uploaderId, viewer.id),
    status && eq(statusColumn, status),
    verdict && eq(bundles.verdict, verdict),
    customer ? eq(bundles.customer, customer) : undefined,
    cluster ? inArray(bundles.clusterId, clustersCalled(store, cluster, customer)) : undefined,
    ticket ? sentWith(ticket) : undefined,
    issue ? inArray(bundles.id, showing(issue)) : undefined,
  );

  const view = ({ bundle, cluster, cause }: (typeof rows)[number]): ListedBundle => {
    const known = cluster && mayKnow(viewer, cluster) ? cluster : undefined;
    return { ...summaryOf(context, bundle, known), cause: cause ?? undefined };
  };
  return pageOf(rows, filter, ({ bundle }) => [bundle.createdAt, bundle.id], view);
}
