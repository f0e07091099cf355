import { and, desc, eq, gt, isNull, lt, ne, or } from "drizzle-orm";
import { fateOf } from "../analysis/index.ts";
import type { Finding, Report } from "../analysis/report.ts";
import { readReport } from "../store/reports.ts";
import { bundles, type Issue, issues, occurrences } from "../store/schema.ts";
import type { Ledger } from "./ledger.ts";
import { type Filed, NO_FATE, type Sighting } from "./sightings.ts";

const MOST_JUDGED = 500;

interface Witness {
  readonly bundleId: string;
  readonly capturedAt: number;
  readonly report: Report;
}

/** Whether the issue now rests on this witness. */
function judge(ledger: Ledger, issue: Issue, finding: Finding, witness: Witness): boolean {
  const { bundleId, capturedAt, report } = witness;
  const { fate, why } = fateOf(finding, report);
  if (fate !== "gone" && fate !== "relieved") return false;

  if (fate !== issue.fate) ledger.record(issue, fate, why, bundleId);
  ledger.change(issue, { fate, fateWhy: why, fateBundleId: bundleId, fateAt: capturedAt });
  return true;
}

/** The issues that say they are gone or relieved on this bundle's word. */
export async function restingOn(ledger: Ledger, bundleId: string): Promise<Issue[]> {
  const { db } = ledger.context.store;
  const rows = await db.select().from(issues).where(eq(issues.fateBundleId, bundleId));
  return rows.map((issue) => ledger.track(issue));
}

/** Notes on the cluster's issues what this bundle shows to be gone. */
export async function judgeFates(
  ledger: Ledger,
  filed: Filed,
  report: Report,
  counted: ReadonlyMap<Issue, Sighting>,
): Promise<void> {
  const { bundle, capturedAt } = filed;
  const witness = { bundleId: bundle.id, capturedAt, report };
  const unconfirmed = new Set(bundle.clusterId ? await restingOn(ledger, bundle.id) : []);

  for (const row of await seenBefore(ledger, filed)) {
    const issue = ledger.track(row.issue);
    if (!row.finding || counted.has(issue)) continue;
    if (judge(ledger, issue, row.finding, witness)) unconfirmed.delete(issue);
  }
  for (const issue of unconfirmed) ledger.change(issue, NO_FATE);

  await judgeLateArrivals(ledger, filed, counted);
}

function seenBefore(
  ledger: Ledger,
  { bundle, cluster, capturedAt }: Filed,
): Promise<{ issue: Issue; finding: Finding | null }[]> {
  // The first bundle to show a fault gone remains the one that is cited.
  const undecided = or(
    isNull(issues.fate),
    and(eq(issues.fate, "relieved"), lt(issues.fateAt, capturedAt)),
    eq(issues.fateBundleId, bundle.id),
  );

  return ledger.context.store.db
    .select({ issue: issues, finding: occurrences.finding })
    .from(issues)
    .innerJoin(
      occurrences,
      and(eq(occurrences.bundleId, issues.lastBundleId), eq(occurrences.issueId, issues.id)),
    )
    .where(
      and(
        eq(issues.clusterId, cluster.id),
        lt(issues.lastSeenAt, capturedAt),
        ne(issues.lastBundleId, bundle.id),
        ne(issues.status, "wrong"),
        undecided,
      ),
    )
    .orderBy(desc(issues.activeAt))
    .limit(MOST_JUDGED);
}

/** An old capture can be uploaded after the one that shows its faults repaired. */
async function judgeLateArrivals(
  ledger: Ledger,
  { bundle, cluster, capturedAt }: Filed,
  counted: ReadonlyMap<Issue, Sighting>,
): Promise<void> {
  const { store } = ledger.context;
  const undecided = [...counted].filter(
    ([issue]) => issue.fate === null && issue.lastSeenAt <= capturedAt,
  );
  if (undecided.length === 0) return;

  const newest = await store.db
    .select({ bundleId: bundles.id, capturedAt: bundles.capturedAt })
    .from(bundles)
    .where(
      and(
        eq(bundles.clusterId, cluster.id),
        gt(bundles.capturedAt, capturedAt),
        ne(bundles.id, bundle.id),
      ),
    )
    .orderBy(desc(bundles.capturedAt))
    .limit(1)
    .get();
  const report = newest && (await readReport(store, newest.bundleId));
  if (!report || newest.capturedAt === null) return;

  const witness = { bundleId: newest.bundleId, capturedAt: newest.capturedAt, report };
  for (const [issue, { finding }] of undecided) {
    if (finding) judge(ledger, issue, finding, witness);
  }
}
