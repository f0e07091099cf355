import type { Comparison } from "../../analysis/report.ts";
import type { Bundle, PackLocation } from "../../store/schema.ts";
import { retryingRaces } from "../../store/store.ts";
import type { Context } from "../context.ts";
import { Problem } from "../problem.ts";
import { discard, withNewBlob } from "../upkeep/garbage.ts";
import type { SourceFileView, SourceLines } from "../views.ts";
import { mutesOf } from "./analysing.ts";
import { getBundle, notAnalysed, samePack, unchanged, updateBundle } from "./bundles.ts";
import type { TaskName, Tasks } from "./engine.ts";
import { lineCount, readIndex, readLines } from "./pack.ts";
import { retryingMoves, runTask, storedInputOf } from "./reading.ts";

/** A bundle that the analysis could not get through is not loaded again within a request. */
function checkAnalysed(bundle: Bundle): void {
  if (bundle.verdict === null || bundle.status === "failed") throw notAnalysed(bundle);
}

/** Gives the engine a task about one analysed bundle, with the mutes that apply to it. */
export async function inspect<Name extends TaskName>(
  context: Context,
  bundle: Bundle,
  name: Name,
  given: Omit<Tasks[Name]["given"], "mutes">,
): Promise<Tasks[Name]["result"]> {
  checkAnalysed(bundle);
  const mutes = mutesOf(context, bundle);
  return runTask(context, bundle.id, name, { ...given, mutes } as Tasks[Name]["given"]);
}

export async function compareBundles(
  context: Context,
  before: Bundle,
  after: Bundle,
): Promise<Comparison> {
  const { store, engine, platform } = context;
  checkAnalysed(before);
  checkAnalysed(after);

  if ((before.stateLines ?? 0) + (after.stateLines ?? 0) > platform.mostComparedLines) {
    throw new Problem(
      "over-limit",
      `Together these bundles hold more than ${platform.mostComparedLines} lines of state, which ` +
        "is more than this server has memory for. Run `deadhop diff` on the files.",
    );
  }

  return retryingMoves(store, [before.id, after.id], async () => {
    const earlier = await storedInputOf(store, before.id);
    const later = await storedInputOf(store, after.id);
    return engine("compare", earlier, { after: later, mutes: mutesOf(context, after) });
  });
}

/** The redacted sources are written when first wanted, which keeps that work out of an upload. */
export function packOf(context: Context, bundleId: string): Promise<PackLocation> {
  const { store, engine } = context;

  return retryingRaces(async () => {
    const bundle = await getBundle(store, bundleId);
    const storedInput = await storedInputOf(store, bundleId);
    if (bundle.pack?.uploads === storedInput.uploads) return bundle.pack;

    return withNewBlob(context, "sources", async (blob) => {
      const pack = await engine("pack", storedInput, { key: blob.key });
      const replaced = bundle.pack?.key;
      await blob.keepWith([
        unchanged(store, bundle, samePack(bundle)),
        updateBundle(store, bundleId, { pack }),
        ...(replaced ? [discard(store, replaced)] : []),
      ]);
      return pack;
    });
  });
}

async function viewablePack(context: Context, bundleId: string): Promise<PackLocation> {
  const bundle = await getBundle(context.store, bundleId);
  if (bundle.status === "done") return packOf(context, bundleId);
  if (bundle.pack) return bundle.pack;
  throw notAnalysed(bundle);
}

export function listSources(context: Context, { id }: Bundle): Promise<SourceFileView[]> {
  return retryingMoves(context.store, [id], async () => {
    const index = await readIndex(context.blobs, await viewablePack(context, id));
    return index.map((file) => ({ path: file.path, lines: lineCount(file) }));
  });
}

export function readSource(
  context: Context,
  { id }: Bundle,
  { path, from, count }: { path: string; from: number; count: number },
): Promise<SourceLines> {
  return retryingMoves(context.store, [id], async () => {
    const pack = await viewablePack(context, id);
    const file = (await readIndex(context.blobs, pack)).findLast((each) => each.path === path);
    if (!file) {
      const hint = `GET /v1/bundles/${id}/sources lists those that were read.`;
      throw new Problem("not-found", `The bundle has no source "${path}".`, { hint });
    }

    const start = from - 1;
    const lines = await readLines(context.blobs, pack, file, { start, end: start + count });
    return { path, from, totalLines: lineCount(file), lines };
  });
}
