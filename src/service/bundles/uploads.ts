import { and, eq, exists, inArray, isNull, notExists, or, type SQL } from "drizzle-orm";
import { redactText } from "../../intake/index.ts";
import { readReport } from "../../store/reports.ts";
import { type Bundle, bundleNodes, bundles, clusters, files, uploads } from "../../store/schema.ts";
import { ensure, retryingRaces, type Statement, type Store, writeRows } from "../../store/store.ts";
import { hasScope, isTied, type Principal } from "../access/access.ts";
import { spend } from "../access/rates.ts";
import type { Context } from "../context.ts";
import { newId } from "../ids.ts";
import { Problem } from "../problem.ts";
import type { UploadDetails } from "../requests.ts";
import { isSameName, knownCustomer } from "../spellings.ts";
import { collectGarbage, discard, withNewBlob } from "../upkeep/garbage.ts";
import { dispatch, requeue } from "./analysing.ts";
import { getBundle, samePack, unchanged, updateBundle } from "./bundles.ts";
import {
  fileRows,
  type IncomingFile,
  nameOf,
  type Received,
  receive,
  tooLarge,
} from "./receive.ts";
import { additionsTo } from "./resending.ts";
import { contentsOf } from "./stored-input.ts";

export interface Incoming {
  readonly declaredBytes?: number;
  readonly files: AsyncIterable<IncomingFile> | Iterable<IncomingFile>;
  /** Complete only once the files have been read, since a form can give them last. */
  details(): UploadDetails;
}

export interface Accepted {
  readonly bundle: Bundle;
  /** The same bytes had come before, and were not stored again. */
  readonly duplicate: boolean;
}

/** Refuses, before any of the body is read, what would have to be refused after. */
export async function admit(context: Context, principal: Principal, bytes = 0): Promise<void> {
  const { store, settings } = context;
  if (bytes > settings.limits.uploadBytes) throw tooLarge(context);

  const backlog = await store.db.$count(bundles, inArray(bundles.status, ["queued", "running"]));
  if (backlog >= settings.queueLength) {
    const detail = `The queue of ${settings.queueLength} analyses is full. Try again shortly.`;
    throw new Problem("busy", detail, { retryAfter: 5 });
  }

  const key = `upload ${principal.id}`;
  await spend(store, { key, perMinute: settings.uploadsPerMinute, what: "uploads" });
}

type Destination = Pick<Bundle, "customer" | "clusterName">;

function destinationOf(principal: Principal, { customer, cluster }: UploadDetails): Destination {
  const destination = {
    customer:
      customer === undefined || isSameName(customer, principal.customer)
        ? principal.customer
        : customer,
    clusterName: cluster ?? principal.cluster,
  };
  const strays =
    destination.customer !== principal.customer ||
    (principal.cluster !== null && destination.clusterName !== principal.cluster);
  if (isTied(principal) && strays) {
    throw new Problem(
      "forbidden",
      "This token is tied to another customer or cluster. Leave out both parameters.",
    );
  }

  // Only the team's uploads may find their way into a customer's cluster by Node UIDs alone.
  const anyCustomer = hasScope(principal, "triage") && destination.clusterName === null;
  return { ...destination, customer: destination.customer ?? (anyCustomer ? null : "") };
}

/** Bundles that are in, or would be put in, the cluster that this upload would be put in. */
function sameDestination({ db }: Store, { customer, clusterName }: Destination): SQL | undefined {
  if (customer !== null && clusterName !== null) {
    const named = db
      .select()
      .from(clusters)
      .where(and(eq(clusters.id, bundles.clusterId), eq(clusters.name, clusterName)));
    return and(
      eq(bundles.customer, customer),
      or(eq(bundles.clusterName, clusterName), exists(named)),
    );
  }

  const recognisable = exists(
    db.select().from(bundleNodes).where(eq(bundleNodes.bundleId, bundles.id)),
  );
  const unnamed = isNull(bundles.clusterName);
  return customer === null
    ? or(recognisable, and(unnamed, or(isNull(bundles.customer), eq(bundles.customer, ""))))
    : and(eq(bundles.customer, customer), or(recognisable, unnamed));
}

function newBundle(principal: Principal, details: UploadDetails, received: Received): Bundle {
  const destination = destinationOf(principal, details);
  const now = Date.now();
  return {
    ...destination,
    id: newId("b"),
    createdAt: now,
    name: details.name ?? nameOf(received),
    uploaderId: principal.id,
    uploaderName: principal.name,
    digest: received.digest,
    clusterId: null,
    pinned: destination.clusterName !== null,
    ticket: details.ticket ?? null,
    laterTickets: [],
    laterNames: [],
    symptom: details.symptom === undefined ? null : redactText(details.symptom),
    statedCapturedAt: details.capturedAt ?? null,
    mutes: details.mute ?? [],
    resent: false,
    status: "queued",
    revision: 1,
    attempts: 0,
    touchedAt: now,
    error: null,
    capturedAt: null,
    timePrecision: "unknown",
    verdict: null,
    summary: null,
    stateLines: null,
    pack: null,
  };
}

function recordUpload(
  store: Store,
  blobKey: string,
  received: Received,
  place: { bundleId: string; upload: number },
  takenNames: Iterable<string> = [],
): Statement[] {
  const { size, digest } = received;
  const row = { bundleId: place.bundleId, position: place.upload, blobKey, size, digest };
  return [
    store.db.insert(uploads).values({ ...row, createdAt: Date.now() }),
    ...writeRows(store, files, fileRows(received, place, takenNames)),
  ];
}

/** What is new is analysed and filed as it would have been the first time. */
async function amend(context: Context, twin: Bundle, again: Bundle): Promise<Bundle> {
  const { store } = context;
  const additions = additionsTo(twin, again);
  if (!additions) return twin;

  await store.atomic([
    unchanged(store, twin),
    updateBundle(store, twin.id, additions),
    requeue(store, twin.id),
  ]);
  await dispatch(context, twin.id);
  return getBundle(store, twin.id);
}

/** When this resolves, the upload is durable and its analysis is on its way. */
export async function acceptUpload(
  context: Context,
  principal: Principal,
  incoming: Incoming,
): Promise<Accepted> {
  const { store } = context;
  destinationOf(principal, incoming.details());
  await admit(context, principal, incoming.declaredBytes);

  const accepted = await withNewBlob(context, "uploads", async (blob) => {
    const received = await receive(context, blob.key, incoming.files);
    const details = incoming.details();
    const customer = await knownCustomer(store, details.customer);
    const bundle = newBundle(principal, { ...details, customer }, received);
    const isTwin = and(
      eq(bundles.digest, bundle.digest),
      eq(bundles.uploaderId, principal.id),
      sameDestination(store, bundle),
    );

    return retryingRaces(async (): Promise<Accepted> => {
      const [twin] = await store.db.update(bundles).set({ resent: true }).where(isTwin).returning();
      if (twin) return { bundle: await amend(context, twin, bundle), duplicate: true };

      await blob.keepWith([
        ensure(store, notExists(store.db.select({ id: bundles.id }).from(bundles).where(isTwin))),
        store.db.insert(bundles).values(bundle),
        ...recordUpload(store, blob.key, received, { bundleId: bundle.id, upload: 0 }),
      ]);
      return { bundle, duplicate: false };
    });
  });

  const { id, status } = accepted.bundle;
  if (status === "failed") await requeue(store, id);
  if (status === "failed" || !accepted.duplicate) await dispatch(context, id);
  return accepted;
}

/** The bundle that comes back is the revision that holds the new files. */
export async function addFiles(
  context: Context,
  principal: Principal,
  bundleId: string,
  incoming: Incoming,
): Promise<Accepted> {
  const { store } = context;
  await admit(context, principal, incoming.declaredBytes);

  const accepted = await withNewBlob(context, "uploads", async (blob) => {
    const received = await receive(context, blob.key, incoming.files);

    return retryingRaces(async (): Promise<Accepted> => {
      const bundle = await getBundle(store, bundleId);
      const contents = await contentsOf(store, bundleId);
      if (contents.uploads.some((upload) => upload.digest === received.digest)) {
        await updateBundle(store, bundleId, { resent: true });
        return { bundle, duplicate: true };
      }

      const sources = (await readReport(store, bundleId))?.sources ?? [];
      const taken = [
        ...contents.files.map((file) => file.name),
        ...sources.map(({ path }) => path),
      ];
      const place = { bundleId, upload: contents.uploads.length };
      const added = { key: blob.key, size: received.size, files: fileRows(received, place, taken) };
      await context.engine("check", { version: blob.key, originals: [added], uploads: 1 }, null);

      await blob.keepWith([
        unchanged(store, bundle),
        ...recordUpload(store, blob.key, received, place, taken),
        updateBundle(store, bundleId, { resent: false }),
        requeue(store, bundleId),
      ]);
      return { bundle: { ...bundle, revision: bundle.revision + 1 }, duplicate: false };
    });
  });

  if (!accepted.duplicate) await dispatch(context, bundleId);
  return accepted;
}

/**
 * Takes back an upload that proved unreadable while its only client was still waiting, so that a
 * refusal leaves things as they were. Returns false if someone else may count on it.
 */
export async function takeBack(context: Context, accepted: Accepted): Promise<boolean> {
  const { store } = context;
  const { id, revision } = accepted.bundle;

  const taken = await retryingRaces(async () => {
    const bundle = await getBundle(store, id);
    const last = (await contentsOf(store, id)).uploads.at(-1);
    if (bundle.resent || bundle.revision !== revision || !last?.blobKey) return undefined;
    if ((bundle.pack?.uploads ?? 0) > last.position) return undefined;

    const { db } = store;
    const { position } = last;
    const withoutLast = [
      db.delete(files).where(and(eq(files.bundleId, id), eq(files.upload, position))),
      db.delete(uploads).where(and(eq(uploads.bundleId, id), eq(uploads.position, position))),
      requeue(store, id),
    ];
    const removal = position === 0 ? [db.delete(bundles).where(eq(bundles.id, id))] : withoutLast;
    await store.atomic([
      unchanged(store, bundle, eq(bundles.resent, false), samePack(bundle)),
      discard(store, last.blobKey),
      ...removal,
    ]);
    return last;
  });

  if (taken && taken.position > 0) await dispatch(context, id);
  await collectGarbage(context);
  return taken !== undefined;
}
