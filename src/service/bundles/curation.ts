import { and, eq, inArray, isNull, sql } from "drizzle-orm";
import { uncount } from "../../store/patterns.ts";
import { bundles, clusters, events, type Issue, issues, tokens } from "../../store/schema.ts";
import { dropDeletedTerms, unindex } from "../../store/search-index.ts";
import { retryingRaces } from "../../store/store.ts";
import type { Principal } from "../access/access.ts";
import { createCluster, holdCluster, holdNamed } from "../clusters.ts";
import { type Context, evenIfFull } from "../context.ts";
import { earlierOf, fileBundle } from "../issues/filing.ts";
import { issuesShownGoneBy } from "../issues/gone-issues.ts";
import { Ledger } from "../issues/ledger.ts";
import { blankEvents, dropDeliveries, restate } from "../issues/restating.ts";
import { NO_FATE, withdrawOccurrence } from "../issues/sightings.ts";
import { errorFields } from "../log.ts";
import { noSuch } from "../problem.ts";
import type { Destination } from "../requests.ts";
import { knownCustomer } from "../spellings.ts";
import { upgradedFirst } from "../upgrade/upgrade.ts";
import { collectGarbage, discardBlobsOf } from "../upkeep/garbage.ts";
import { getBundle, getReport, notAnalysed, unchanged, updateBundle } from "./bundles.ts";

const DELETED_TOKEN = "a deleted customer's token";

export function moveBundle(
  context: Context,
  actor: Principal,
  bundleId: string,
  destination: Destination,
): Promise<void> {
  const { store } = context;

  return retryingRaces(async () => {
    const bundle = await getBundle(store, bundleId);
    if (bundle.clusterId === null || bundle.capturedAt === null) throw notAnalysed(bundle);

    const ledger = new Ledger(context, actor.name);
    ledger.first(unchanged(store, bundle));
    const from = await holdCluster(ledger, bundle.clusterId);

    const { clusterId, cluster: name, customer: typed = from.customer } = destination;
    const customer = await knownCustomer(store, typed);
    const cluster = clusterId
      ? await holdCluster(ledger, clusterId)
      : name
        ? await holdNamed(ledger, customer ?? "", name)
        : createCluster(ledger, customer ?? "", null);

    if (await upgradedFirst(context, ledger.held)) {
      return moveBundle(context, actor, bundleId, destination);
    }

    const report = await getReport(store, bundle);
    const { capturedAt, timePrecision } = bundle;
    await fileBundle(ledger, { bundle, cluster, capturedAt, timePrecision }, report);
    ledger.add(updateBundle(store, bundleId, { pinned: true }));
    ledger.prune(from);
    await ledger.commit();
  });
}

export function deleteBundle(context: Context, actor: Principal, id: string): Promise<void> {
  return evenIfFull(context, () => eraseBundle(context, actor, id));
}

async function eraseBundle(context: Context, actor: Principal, id: string): Promise<void> {
  const { store } = context;

  await retryingRaces(async () => {
    const bundle = await getBundle(store, id);
    const ledger = new Ledger(context, actor.name);
    ledger.first(unchanged(store, bundle));

    if (bundle.clusterId) {
      const cluster = await holdCluster(ledger, bundle.clusterId);
      const staying: Issue[] = [];
      for (const { issue } of await earlierOf(ledger, id)) {
        if (withdrawOccurrence(ledger, issue, "A bundle that showed it was deleted")) {
          staying.push(issue);
        }
      }
      await restate(ledger, cluster, staying, id);
      ledger.prune(cluster);
      for (const issue of await issuesShownGoneBy(ledger, id)) ledger.change(issue, NO_FATE);
    }

    ledger.add(
      ...discardBlobsOf(store, eq(bundles.id, id)),
      blankEvents(store, eq(events.bundleId, id)),
      dropDeliveries(store, id),
      store.db.delete(events).where(and(eq(events.bundleId, id), isNull(events.issueId))),
      store.db.delete(bundles).where(eq(bundles.id, id)),
    );
    await ledger.commit();
  });
  await collectGarbage(context);
}

/** Everything of theirs goes, and their tokens are revoked and lose their names. */
export function deleteCustomer(context: Context, customer: string): Promise<void> {
  return evenIfFull(context, () => eraseCustomer(context, customer));
}

async function eraseCustomer(context: Context, customer: string): Promise<void> {
  const { store } = context;
  const { db } = store;
  const theirBundles = eq(bundles.customer, customer);
  const theirClusters = eq(clusters.customer, customer);
  const theirTokens = eq(tokens.customer, customer);
  const sentByThem = inArray(
    bundles.uploaderId,
    db.select({ id: tokens.id }).from(tokens).where(theirTokens),
  );
  const movedAway = db.select({ id: bundles.id }).from(bundles).where(sentByThem);
  const revokedAt = sql`coalesce(${tokens.revokedAt}, ${Date.now()})`;

  const counts = await Promise.all([
    db.$count(bundles, theirBundles),
    db.$count(clusters, theirClusters),
    db.$count(tokens, theirTokens),
  ]);
  if (counts.every((count) => count === 0)) throw noSuch("customer", `"${customer}"`);

  await store.atomic([
    ...discardBlobsOf(store, theirBundles),
    db.delete(bundles).where(theirBundles),
    unindex(store, eq(issues.customer, customer)),
    ...uncount(store, eq(issues.customer, customer)),
    db.delete(clusters).where(theirClusters),
    dropDeletedTerms(store),
    db
      .update(events)
      .set({ actor: DELETED_TOKEN })
      .where(and(eq(events.kind, "uploaded"), inArray(events.bundleId, movedAway))),
    db.update(bundles).set({ uploaderName: DELETED_TOKEN }).where(sentByThem),
    // The rows stay, since a server that has never had a token is open.
    db
      .update(tokens)
      .set({ revokedAt, name: DELETED_TOKEN, customer: null, cluster: null })
      .where(theirTokens),
  ]);
  await collectGarbage(context);

  try {
    store.compact?.();
  } catch (error) {
    context.log("error", "database not compacted", errorFields(error));
  }
}
