import { mkdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import Database from "better-sqlite3";
import type { BlobStore } from "../../store/blobs.ts";
import { diskBlobs } from "../../store/disk-blobs.ts";
import type { S3Options } from "../../store/s3-blobs.ts";
import type { Environment } from "../settings.ts";

export interface Storage {
  /** Holds the database, and the blobs unless they are in S3. */
  readonly folder: string;
  readonly s3?: S3Options;
}

export function dataFolder(environment: Environment): string {
  return resolve(String(environment.DEADHOP_DATA || "data"));
}

export function databasePath(folder: string): string {
  return join(folder, "deadhop.db");
}

export function spoolFolder(folder: string): string {
  return join(folder, "tmp");
}

function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message || error.name : String(error);
}

/** Runs `open`, and words its failure as a fault of the setting. */
export function inDataFolder<T>(folder: string, open: () => T): T {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return open();
  } catch (error) {
    throw new Error(
      `Cannot use the data folder ${folder} (--data, DEADHOP_DATA): ${reasonOf(error)}`,
    );
  }
}

/**
 * A starting server takes all unfinished work for a dead one's, so only one may run. The lock is
 * SQLite's on a file of its own, which the system releases however the process ends.
 */
export function lockFolder(folder: string): { close(): void } {
  const lock = new Database(join(folder, "serve.lock"), { timeout: 1000 });
  try {
    lock.pragma("journal_mode = MEMORY");
    lock.exec("begin exclusive");
  } catch (error) {
    lock.close();
    const isHeld = error instanceof Database.SqliteError && error.code === "SQLITE_BUSY";
    throw isHeld ? new Error("Another deadhop server is using it. Stop that one first.") : error;
  }

  rmSync(spoolFolder(folder), { recursive: true, force: true });
  mkdirSync(spoolFolder(folder));
  return lock;
}

export async function openBlobs({ folder, s3 }: Storage): Promise<BlobStore> {
  if (!s3) return diskBlobs(join(folder, "blobs"));
  return (await import("../../store/s3-blobs.ts")).s3Blobs(s3);
}

export async function checkBlobs({ s3 }: Storage): Promise<void> {
  if (!s3) return;

  const { checkS3 } = await import("../../store/s3-blobs.ts");
  await checkS3(s3).catch((error: unknown) => {
    throw new Error(
      `DEADHOP_S3_BUCKET: cannot list "${s3.bucket}": ${reasonOf(error)}\nCheck that it exists, ` +
        "DEADHOP_S3_ENDPOINT, DEADHOP_S3_REGION and the AWS credentials.",
    );
  });
}
