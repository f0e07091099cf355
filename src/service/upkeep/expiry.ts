import { and, eq, inArray, isNotNull, lt, lte, or, type SQL, sql } from "drizzle-orm";
import { type Bundle, bundles, uploads } from "../../store/schema.ts";
import { retryingRaces } from "../../store/store.ts";
import { findBundle, unchanged, updateBundle } from "../bundles/bundles.ts";
import { packOf } from "../bundles/inspection.ts";
import { retryingMoves } from "../bundles/reading.ts";
import { contentsOf } from "../bundles/stored-input.ts";
import type { Context } from "../context.ts";
import { errorFields } from "../log.ts";
import { problemOf } from "../problem.ts";
import { DAY, MINUTE } from "../time.ts";
import { discard } from "./garbage.ts";

const BUNDLES_A_SWEEP = 20;
/** For each attempt so far. Longer than a Queue lets a consumer run. */
const RETRY_AFTER = 20 * MINUTE;

function isDue({ settings }: Context): SQL | undefined {
  const oldest = Date.now() - settings.retentionDays * DAY;
  return and(isNotNull(uploads.blobKey), lte(uploads.createdAt, oldest));
}

/** Hands `expire` the bundles whose originals are due, and again later if they are still there. */
export async function startExpiries(
  context: Context,
  expire: (bundleId: string) => Promise<void>,
): Promise<void> {
  const { store } = context;
  const retryAt = sql`${bundles.touchedAt} + ${uploads.expiryAttempts} * ${RETRY_AFTER}`;
  const due = await store.db
    .select({ id: uploads.bundleId })
    .from(uploads)
    .crossJoin(bundles)
    .where(
      and(
        isDue(context),
        eq(bundles.id, uploads.bundleId),
        inArray(bundles.status, ["done", "failed"]),
        or(eq(uploads.expiryAttempts, 0), lte(retryAt, Date.now())),
      ),
    )
    .orderBy(uploads.createdAt)
    .limit(BUNDLES_A_SWEEP);

  for (const id of new Set(due.map((row) => row.id))) {
    // Counted first, since running out of memory gives no chance to count it after.
    await store.atomic([
      updateBundle(store, id, { touchedAt: Date.now() }),
      store.db
        .update(uploads)
        .set({ expiryAttempts: sql`${uploads.expiryAttempts} + 1` })
        .where(and(eq(uploads.bundleId, id), isDue(context))),
    ]);
    await expire(id);
  }
}

/** Deletes the bundle's due originals, once its redacted sources are stored. Safe to repeat. */
export function expireOriginals(context: Context, bundleId: string): Promise<void> {
  return retryingRaces(() => expireDue(context, bundleId));
}

async function expireDue(context: Context, bundleId: string): Promise<void> {
  const { store, log } = context;
  const bundle = await findBundle(store, bundleId);
  if (!bundle) return;

  const replaced = await replaceUploads(context, bundle);
  const due = await store.db
    .select()
    .from(uploads)
    .where(and(eq(uploads.bundleId, bundleId), lt(uploads.position, replaced), isDue(context)));

  for (const { position, blobKey } of due) {
    if (blobKey === null) continue;
    const itself = and(eq(uploads.bundleId, bundleId), eq(uploads.position, position));
    await store.atomic([
      // Removing a file drops the redacted sources, and then the original is the only copy.
      unchanged(store, bundle),
      discard(store, blobKey),
      store.db.update(uploads).set({ blobKey: null }).where(itself),
    ]);
    log("info", "original expired", { bundle: bundleId, upload: position });
  }
}

/** Stores the redacted sources. Returns how many of the uploads, from the first, may now go. */
async function replaceUploads(context: Context, bundle: Bundle): Promise<number> {
  const contents = await contentsOf(context.store, bundle.id);
  try {
    const pack = await retryingMoves(context.store, [bundle.id], () => packOf(context, bundle.id));
    return pack.uploads;
  } catch (error) {
    // An input that is past a limit and never had a report has no sources to keep.
    const code = problemOf(error)?.code;
    if (code === "over-limit" && bundle.verdict === null) return contents.uploads.length;

    const fields = { bundle: bundle.id, ...errorFields(error) };
    context.log("error", "original kept, since its sources could not be saved", fields);
    return bundle.pack?.uploads ?? 0;
  }
}
