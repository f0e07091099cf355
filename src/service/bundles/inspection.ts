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
import { blobReader, contentsOf, type StoredInput, storedInputOf } from "./stored-input.ts";

/** A bundle that the analysis could not get through is not loaded again within a request. */
async function analysedInput({ store }: Context, bundle: Bundle): Promise<StoredInput> {
  if (bundle.verdict === null || bundle.status === "failed") throw notAnalysed(bundle);
  return storedInputOf(store, bundle);
}

/** Gives the engine a task about one analysed bundle, with the mutes that apply to it. */
export async function inspect<Name extends TaskName>(
  context: Context,
  bundle: Bundle,
  name: Name,
  given: Omit<Tasks[Name]["given"], "mutes">,
): Promise<Tasks[Name]["result"]> {
  const storedInput = await analysedInput(context, bundle);
  const mutes = mutesOf(context, bundle);
  return context.engine(name, storedInput, { ...given, mutes } as Tasks[Name]["given"]);
}

export async function compareBundles(
  context: Context,
  before: Bundle,
  after: Bundle,
): Promise<Comparison> {
  const { engine, platform } = context;
  const [earlier, later] = await Promise.all([
    analysedInput(context, before),
    analysedInput(context, after),
  ]);

  if ((before.stateLines ?? 0) + (after.stateLines ?? 0) > platform.mostComparedLines) {
    throw new Problem(
      "over-limit",
      `Together these bundles hold more than ${platform.mostComparedLines} lines of state, which ` +
        "is more than this server has memory for. Run `deadhop diff` on the files.",
    );
  }
  return engine("compare", earlier, { after: later, mutes: mutesOf(context, after) });
}

/** The redacted sources are written when first wanted, which keeps that work out of an upload. */
export function packOf(context: Context, bundleId: string): Promise<PackLocation> {
  const { store, engine } = context;

  return retryingRaces(async () => {
    const bundle = await getBundle(store, bundleId);
    const storedInput = await storedInputOf(store, bundle);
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

async function viewablePack(context: Context, bundle: Bundle): Promise<PackLocation> {
  if (bundle.status === "done") return packOf(context, bundle.id);
  if (bundle.pack) return bundle.pack;
  throw notAnalysed(bundle);
}

export async function listSources(context: Context, bundle: Bundle): Promise<SourceFileView[]> {
  const index = await readIndex(context.blobs, await viewablePack(context, bundle));
  return index.map((file) => ({ path: file.path, lines: lineCount(file) }));
}

export async function readSource(
  context: Context,
  bundle: Bundle,
  { path, from, count }: { path: string; from: number; count: number },
): Promise<SourceLines> {
  const pack = await viewablePack(context, bundle);
  const file = (await readIndex(context.blobs, pack)).findLast((each) => each.path === path);
  if (!file) {
    const hint = `GET /v1/bundles/${bundle.id}/sources lists those that were read.`;
    throw new Problem("not-found", `The bundle has no source "${path}".`, { hint });
  }

  const start = from - 1;
  const lines = await readLines(context.blobs, pack, file, { start, end: start + count });
  return { path, from, totalLines: lineCount(file), lines };
}

/** One of the files as it was uploaded, secrets and all. */
export async function openOriginal(
  { store, blobs }: Context,
  bundle: Bundle,
  name: string | undefined,
): Promise<{ name: string; size: number; bytes: AsyncIterable<Uint8Array> }> {
  const { uploads, files } = await contentsOf(store, bundle.id);
  const file = files.find((each) => name === undefined || each.name === name);
  if (!file) {
    throw new Problem("not-found", `The bundle has no file "${name}". Its \`files\` names them.`);
  }

  const upload = uploads[file.upload];
  if (!upload?.blobKey) {
    const hint = `GET /v1/bundles/${bundle.id}/sources lists the redacted files.`;
    throw new Problem(
      "expired",
      "The original has expired and been deleted. The redacted files remain.",
      { hint },
    );
  }

  const read = blobReader(blobs, upload.blobKey, upload.size);
  const range = { start: file.offset, end: file.offset + file.size };
  return { name: file.name, size: file.size, bytes: read(range) };
}
