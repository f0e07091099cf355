import { createReadStream } from "node:fs";
import { mkdir, open, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type BlobStore, withStorageErrors } from "./blobs.ts";

/** Each read is a hand-over between threads, which shows when an archive is unpacked again. */
const READ_BYTES = 512 * 1024;

export function diskBlobs(directory: string): BlobStore {
  return withStorageErrors("The data folder", {
    // No temporary name is needed: nothing refers to a key until it has been written whole.
    async put(key, bytes) {
      const path = join(directory, key);
      const created = await mkdir(dirname(path), { recursive: true, mode: 0o700 });

      const file = await open(path, "wx", 0o600);
      try {
        await writeFile(file, bytes);
        await Promise.all([file.sync(), syncDirectory(dirname(path))]);
      } finally {
        await file.close();
      }
      if (created) await syncDirectory(directory);
    },

    async *get(key, { start, end }) {
      const range = { start, end: end - 1, highWaterMark: READ_BYTES };
      yield* createReadStream(join(directory, key), range);
    },

    delete: (key) => rm(join(directory, key), { force: true }),
  });
}

async function syncDirectory(path: string): Promise<void> {
  // Windows cannot open a folder as a file.
  if (process.platform === "win32") return;

  const folder = await open(path, "r");
  await folder.sync().finally(() => folder.close());
}
