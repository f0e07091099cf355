import { and, eq, isNull, type SQL } from "drizzle-orm";
import { redactText } from "../../intake/index.ts";
import { type Bundle, files, type StoredFile, type Upload, uploads } from "../../store/schema.ts";
import { retryingRaces, type Store, writeRows } from "../../store/store.ts";
import type { Context } from "../context.ts";
import { Problem, problemOf } from "../problem.ts";
import type { BundleChange } from "../requests.ts";
import { collectGarbage, discard, type NewBlob, withNewBlob } from "../upkeep/garbage.ts";
import { dispatch, requeue } from "./analysing.ts";
import { getBundle, samePack, unchanged, updateBundle } from "./bundles.ts";
import { retryingMoves } from "./reading.ts";
import { fileRows, receive } from "./receive.ts";
import { ticketColumns } from "./resending.ts";
import { type Contents, contentsOf, inputOf, originalInputs } from "./stored-input.ts";

export async function describeBundle(
  context: Context,
  id: string,
  change: BundleChange,
): Promise<void> {
  const { store } = context;
  const { name, symptom, tickets } = change;
  await getBundle(store, id);

  const details = {
    name,
    symptom: symptom && redactText(symptom),
    ...(tickets && ticketColumns(tickets)),
  };
  await store.atomic([updateBundle(store, id, details), requeue(store, id)]);
  await dispatch(context, id);
}

/** The file's bytes are deleted too, so the others of its upload are copied to a new blob. */
export async function removeFile(context: Context, id: string, name: string): Promise<void> {
  const remove = () =>
    withNewBlob(context, "uploads", (blob) => storeWithout(context, id, name, blob));

  await retryingMoves(context.store, [id], () => retryingRaces(remove));
  await dispatch(context, id);
  await collectGarbage(context);
}

async function storeWithout(
  context: Context,
  id: string,
  name: string,
  blob: NewBlob,
): Promise<void> {
  const { store } = context;
  const { db } = store;
  const bundle = await getBundle(store, id);
  const contents = await contentsOf(store, id);
  const { file, upload, blobKey } = findRemovable(bundle, contents, name);

  const others = contents.files.filter((each) => each.upload === file.upload && each !== file);
  const hasOthers = others.some(({ size }) => size > 0);
  const left = hasOthers
    ? await withCopies(context, contents, { ...upload, blobKey }, others, blob.key)
    : withoutUpload(contents, upload);

  // The redacted sources are written again when they are next wanted.
  const stalePack = bundle.pack && bundle.pack.uploads > upload.position ? bundle.pack : null;
  const pack = stalePack ? null : bundle.pack;
  await checkReadable(context, { ...bundle, pack }, left);

  const statements = [
    unchanged(store, bundle, samePack(bundle), noneExpiredSince(store, id, contents)),
    db.delete(files).where(eq(files.bundleId, id)),
    db.delete(uploads).where(eq(uploads.bundleId, id)),
    ...writeRows(store, uploads, left.uploads),
    ...writeRows(store, files, left.files),
    updateBundle(store, id, { pack, digest: left.uploads[0]?.digest }),
    discard(store, blobKey),
    ...(stalePack ? [discard(store, stalePack.key)] : []),
    requeue(store, id),
  ];
  await (hasOthers ? blob.keepWith(statements) : store.atomic(statements));
}

/** Expiry raises no revision, so a change that rewrites the uploads must check for it by itself. */
function noneExpiredSince({ db }: Store, bundleId: string, contents: Contents): SQL {
  const expired = db.$count(uploads, and(eq(uploads.bundleId, bundleId), isNull(uploads.blobKey)));
  return eq(expired, contents.uploads.filter(({ blobKey }) => blobKey === null).length);
}

function findRemovable(
  bundle: Bundle,
  contents: Contents,
  name: string,
): { file: StoredFile; upload: Upload; blobKey: string } {
  const file = contents.files.find((each) => each.name === name);
  if (!file) throw new Problem("not-found", `The bundle has no file "${name}".`);

  const upload = contents.uploads[file.upload];
  const isPacked = file.upload < (inputOf(bundle, contents).pack?.uploads ?? 0);
  if (!upload?.blobKey || isPacked) {
    throw new Problem(
      "expired",
      "The bundle's originals have expired, so its files cannot be parted. Delete the whole bundle instead.",
    );
  }
  return { file, upload, blobKey: upload.blobKey };
}

async function checkReadable({ engine }: Context, bundle: Bundle, left: Contents): Promise<void> {
  try {
    await engine("check", inputOf(bundle, left), null);
  } catch (error) {
    const code = problemOf(error)?.code ?? "";
    if (!["empty", "unreadable", "unrecognised"].includes(code)) throw error;
    throw new Problem(
      "conflict",
      "Without this file there is nothing to analyse. Delete the whole bundle instead.",
    );
  }
}

async function withCopies(
  context: Context,
  contents: Contents,
  upload: Upload & { blobKey: string },
  kept: readonly StoredFile[],
  key: string,
): Promise<Contents> {
  const { bundleId, position } = upload;
  const inputs = originalInputs(context.blobs, {
    key: upload.blobKey,
    size: upload.size,
    files: kept,
  });
  const received = await receive(
    context,
    key,
    inputs.map(({ name, open }) => ({ name, bytes: open() })),
  );
  const copy = { ...upload, blobKey: key, size: received.size, digest: received.digest };

  return {
    uploads: contents.uploads.with(position, copy),
    files: [
      ...contents.files.filter((file) => file.upload !== position),
      ...fileRows(received, { bundleId, upload: position }, []),
    ],
  };
}

/** Positions are indexes, so the later uploads move up. */
function withoutUpload(contents: Contents, { position }: Upload): Contents {
  return {
    uploads: contents.uploads
      .toSpliced(position, 1)
      .map((upload, index) => ({ ...upload, position: index })),
    files: contents.files
      .filter((file) => file.upload !== position)
      .map((file) => (file.upload > position ? { ...file, upload: file.upload - 1 } : file)),
  };
}
