import type { Buffer } from "node:buffer";
import { buffer } from "node:stream/consumers";
import { eq } from "drizzle-orm";
import { CHUNK_BYTES, slices } from "../../intake/bytes.ts";
import type { Input } from "../../intake/input.ts";
import type { BlobStore, ByteRange } from "../../store/blobs.ts";
import {
  type Bundle,
  files,
  type PackLocation,
  type StoredFile,
  type Upload,
  uploads,
} from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";

/** Where a bundle's content lies. Plain data, so that it can be handed to a thread. */
export interface StoredInput {
  /** Changes whenever the content does, or what the uploader said of it. */
  readonly version: string;
  /** Redacted sources, which stand in for originals that have expired. */
  readonly pack?: PackLocation;
  readonly originals: readonly Original[];
  /** How many uploads it stands for. */
  readonly uploads: number;
  readonly symptom?: string;
  readonly capturedAt?: number;
}

interface Original {
  readonly key: string;
  readonly size: number;
  readonly files: readonly StoredFile[];
}

export interface Contents {
  readonly uploads: readonly Upload[];
  readonly files: readonly StoredFile[];
}

export async function contentsOf({ db }: Store, bundleId: string): Promise<Contents> {
  const [uploadRows, fileRows] = await Promise.all([
    db.select().from(uploads).where(eq(uploads.bundleId, bundleId)).orderBy(uploads.position),
    db
      .select()
      .from(files)
      .where(eq(files.bundleId, bundleId))
      .orderBy(files.upload, files.position),
  ]);
  return { uploads: uploadRows, files: fileRows };
}

export function inputOf(bundle: Bundle, contents: Contents): StoredInput {
  const anyExpired = contents.uploads.some((upload) => upload.blobKey === null);
  const pack = anyExpired ? (bundle.pack ?? undefined) : undefined;

  const originals = contents.uploads.slice(pack?.uploads ?? 0).flatMap((upload) => {
    const own = contents.files.filter((file) => file.upload === upload.position);
    return upload.blobKey ? [{ key: upload.blobKey, size: upload.size, files: own }] : [];
  });

  return {
    version: [
      pack?.key,
      ...originals.map((original) => original.key),
      bundle.symptom,
      bundle.statedCapturedAt,
    ].join(" "),
    pack,
    originals,
    uploads: contents.uploads.length,
    symptom: bundle.symptom ?? undefined,
    capturedAt: bundle.statedCapturedAt ?? undefined,
  };
}

export type RangeReader = (range: ByteRange) => AsyncIterable<Uint8Array>;

/** Small reads share a window of this size, so a thousand small files are not a thousand fetches. */
const WINDOW_BYTES = 2 * 1024 * 1024;

export function blobReader(blobs: BlobStore, key: string, size: number): RangeReader {
  let window: { start: number; bytes: Buffer } | undefined;

  return async function* read({ start, end: asked }) {
    const end = Math.min(asked, size);
    if (end <= start) return;
    if (end - start > WINDOW_BYTES) {
      for await (const chunk of blobs.get(key, { start, end })) yield* slices(chunk, CHUNK_BYTES);
      return;
    }

    if (!window || start < window.start || end > window.start + window.bytes.length) {
      const from = Math.max(0, Math.min(start, size - WINDOW_BYTES));
      const range = { start: from, end: Math.min(size, from + WINDOW_BYTES) };
      window = { start: from, bytes: await buffer(blobs.get(key, range)) };
    }

    yield* slices(window.bytes.subarray(start - window.start, end - window.start), CHUNK_BYTES);
  };
}

export function originalInputs(blobs: BlobStore, original: Original): Input[] {
  const read = blobReader(blobs, original.key, original.size);

  return original.files.map(({ name, size, offset, upload }) => ({
    name,
    size,
    // It stays so when files are added, or the paths in earlier evidence would change.
    alone: upload === 0 && original.files.length === 1,
    open: ({ start, end } = { start: 0, end: size }) =>
      read({ start: offset + start, end: offset + Math.min(end, size) }),
  }));
}
