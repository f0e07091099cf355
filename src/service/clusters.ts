import { and, count, eq, gt, notExists, or, sql } from "drizzle-orm";
import type { Report } from "../analysis/report.ts";
import {
  type Bundle,
  bundleNodes,
  bundles,
  type Cluster,
  clusters,
  issues,
} from "../store/schema.ts";
import { among, ensure, type Store } from "../store/store.ts";
import { UNRESOLVED } from "../store/vocabulary.ts";
import { newId } from "./ids.ts";
import type { Ledger } from "./issues/ledger.ts";
import { newestFirst, type PageRequest, pageOf, readCursor } from "./paging.ts";
import { clusterRef } from "./present.ts";
import { noSuch } from "./problem.ts";
import { knownCustomer } from "./spellings.ts";
import { iso } from "./time.ts";
import type { ClusterView, CustomerView, Page } from "./views.ts";

const MOST_UIDS = 500;

export function nodeUidsOf(report: Report): string[] {
  const uids = report.states.flatMap((state) => (state.cluster === 0 ? state.nodeUids : []));
  return [...new Set(uids)].sort().slice(0, MOST_UIDS);
}

export async function getCluster({ db }: Store, id: string): Promise<Cluster> {
  const cluster = await db.select().from(clusters).where(eq(clusters.id, id)).get();
  if (!cluster) throw noSuch("cluster", id);
  return cluster;
}

export async function holdCluster(ledger: Ledger, id: string): Promise<Cluster> {
  return ledger.hold(await getCluster(ledger.context.store, id));
}

export function createCluster(ledger: Ledger, customer: string, name: string | null): Cluster {
  const cluster = {
    id: newId("c"),
    customer,
    name,
    createdAt: ledger.now,
    version: 0,
    outdated: null,
  };
  ledger.first(ledger.context.store.db.insert(clusters).values(cluster));
  return cluster;
}

/** If there is none, the change goes through only while there is still none. */
export async function findNamed(
  ledger: Ledger,
  customer: string,
  name: string,
): Promise<Cluster | undefined> {
  const { store } = ledger.context;
  const named = () =>
    store.db
      .select()
      .from(clusters)
      .where(and(eq(clusters.customer, customer), eq(clusters.name, name)));

  const cluster = await named().get();
  if (!cluster) ledger.first(ensure(store, notExists(named())));
  return cluster;
}

export async function holdNamed(ledger: Ledger, customer: string, name: string): Promise<Cluster> {
  const cluster = await findNamed(ledger, customer, name);
  return cluster ? ledger.hold(cluster) : createCluster(ledger, customer, name);
}

/** The name given, else the cluster whose Node UIDs overlap, else a new one without a name. */
export async function identify(ledger: Ledger, bundle: Bundle, report: Report): Promise<Cluster> {
  const { store } = ledger.context;
  const current = bundle.clusterId ? await holdCluster(ledger, bundle.clusterId) : undefined;
  if (current && (bundle.pinned || (await hasNodes(store, bundle)))) return current;
  if (bundle.clusterName !== null) {
    return holdNamed(ledger, bundle.customer ?? "", bundle.clusterName);
  }

  const sharingNodes = () =>
    store.db
      .select({ clusterId: bundles.clusterId })
      .from(bundleNodes)
      .innerJoin(bundles, eq(bundles.id, bundleNodes.bundleId))
      .where(
        and(
          among(bundleNodes.uid, nodeUidsOf(report)),
          bundle.customer === null ? undefined : eq(bundleNodes.customer, bundle.customer),
        ),
      )
      .limit(1);

  const overlapping = (await sharingNodes().get())?.clusterId;
  if (!overlapping) {
    ledger.first(ensure(store, notExists(sharingNodes())));
    return current ?? createCluster(ledger, bundle.customer ?? "", null);
  }
  if (current) ledger.prune(current);
  return holdCluster(ledger, overlapping);
}

async function hasNodes({ db }: Store, bundle: Bundle): Promise<boolean> {
  const own = eq(bundleNodes.bundleId, bundle.id);
  return (await db.select().from(bundleNodes).where(own).limit(1).get()) !== undefined;
}

function selectClusters({ db }: Store) {
  const own = sql`cluster_id = clusters.id`;
  return db
    .select({
      cluster: clusters,
      bundles: db.$count(bundles, own),
      // The plus keeps SQLite on the cluster's index and off the much longer one by status.
      unresolved: db.$count(issues, and(own, among(sql`+status`, UNRESOLVED))),
    })
    .from(clusters)
    .$dynamic();
}

function clusterView(row: { cluster: Cluster; bundles: number; unresolved: number }): ClusterView {
  const { cluster, ...counts } = row;
  return { ...clusterRef(cluster), createdAt: iso(cluster.createdAt), ...counts };
}

export async function viewCluster(store: Store, id: string): Promise<ClusterView> {
  const row = await selectClusters(store).where(eq(clusters.id, id)).get();
  if (!row) throw noSuch("cluster", id);
  return clusterView(row);
}

export async function listClusters(
  store: Store,
  request: PageRequest & { customer?: string; name?: string },
): Promise<Page<ClusterView>> {
  const { name } = request;
  const customer = await knownCustomer(store, request.customer);
  const filter = and(
    customer === undefined ? undefined : eq(clusters.customer, customer),
    name === undefined ? undefined : eq(clusters.name, name),
  );
  const order = [clusters.createdAt, clusters.id];
  const rows = await newestFirst(selectClusters(store), request, order, filter);
  return pageOf(rows, request, ({ cluster }) => [cluster.createdAt, cluster.id], clusterView);
}

export async function listCustomers(
  { db }: Store,
  request: PageRequest,
): Promise<Page<CustomerView>> {
  const [after = ""] = request.cursor ? readCursor(request.cursor, 1) : [];
  const rows = await db
    .select({ name: clusters.customer, clusters: count() })
    .from(clusters)
    .where(gt(clusters.customer, String(after)))
    .groupBy(clusters.customer)
    .orderBy(clusters.customer)
    .limit(request.limit + 1);
  return pageOf(
    rows,
    request,
    (row) => [row.name],
    (row) => row,
  );
}

/** The ids of the clusters that have this id or name. */
export function clustersCalled({ db }: Store, idOrName: string, customer?: string) {
  const ofCustomer = customer === undefined ? undefined : eq(clusters.customer, customer);
  return db
    .select({ id: clusters.id })
    .from(clusters)
    .where(or(eq(clusters.id, idOrName), and(eq(clusters.name, idOrName), ofCustomer)));
}
