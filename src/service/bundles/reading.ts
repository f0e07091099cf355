import { eq } from "drizzle-orm";
import { uploads } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import type { Context } from "../context.ts";
import { problemOf } from "../problem.ts";
import { findBundle, getBundle } from "./bundles.ts";
import type { TaskName, Tasks } from "./engine.ts";
import { contentsOf, inputOf, type StoredInput } from "./stored-input.ts";

export async function storedInputOf(store: Store, bundleId: string): Promise<StoredInput> {
  // The bundle is read last, so that its pack stands for every upload that was seen to have expired.
  const contents = await contentsOf(store, bundleId);
  return inputOf(await getBundle(store, bundleId), contents);
}

async function blobKeysOf(store: Store, bundleId: string): Promise<string> {
  const originals = await store.db
    .select({ key: uploads.blobKey })
    .from(uploads)
    .where(eq(uploads.bundleId, bundleId))
    .orderBy(uploads.position);
  const bundle = await findBundle(store, bundleId);
  return [bundle?.pack?.key, ...originals.map(({ key }) => key)].join(" ");
}

/**
 * Expiry, a new pack or a deletion can remove a blob that was just looked up. So `read`, which must
 * look its blobs up itself, runs again if storage fails and the bundles' blobs have changed.
 */
export async function retryingMoves<T>(
  store: Store,
  bundleIds: readonly string[],
  read: () => Promise<T>,
): Promise<T> {
  const blobKeys = async () =>
    (await Promise.all(bundleIds.map((id) => blobKeysOf(store, id)))).join();

  for (;;) {
    const before = await blobKeys();
    try {
      return await read();
    } catch (error) {
      const hasStorageFailed = problemOf(error)?.code === "storage-unavailable";
      if (!hasStorageFailed || (await blobKeys()) === before) throw error;
    }
  }
}

/** Gives the engine a task about the bundle's content as it is now. */
export function runTask<Name extends TaskName>(
  { store, engine }: Context,
  bundleId: string,
  name: Name,
  given: Tasks[Name]["given"],
): Promise<Tasks[Name]["result"]> {
  return retryingMoves(store, [bundleId], async () =>
    engine(name, await storedInputOf(store, bundleId), given),
  );
}
