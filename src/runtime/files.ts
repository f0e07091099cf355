import type { Stats } from "node:fs";
import { mkdtemp, open, readdir, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CHUNK_BYTES } from "../intake/bytes.ts";
import { type Input, InputError, type Spool } from "../intake/input.ts";
import { inputNames } from "./input-names.ts";

interface OpenedPaths {
  readonly inputs: Input[];
  readonly spool: Spool;
  /** Removes what was spooled. The inputs cannot be read afterwards. */
  close(): Promise<void>;
}

const NEVER_CAPTURES = new Set([".git", "node_modules"]);

const REASONS = new Map([
  ["ENOENT", "there is no such file or folder"],
  ["EACCES", "permission is denied"],
  ["EISDIR", "it is a folder"],
  ["ENOSPC", "the disk is full"],
]);

export function describeFileError(error: unknown): string {
  const { code = "", message } = error as NodeJS.ErrnoException;
  return REASONS.get(code) ?? message;
}

function unreadable(path: string, error: unknown): InputError {
  return new InputError("unreadable", `Cannot read ${path}: ${describeFileError(error)}.`);
}

async function* readRange(path: string, start: number, end: number): AsyncIterable<Uint8Array> {
  const file = await open(path).catch((error) => Promise.reject(unreadable(path, error)));
  try {
    for (let at = start; at < end; ) {
      const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, end - at));
      const { bytesRead } = await file.read(buffer, 0, buffer.length, at);
      if (bytesRead === 0) return;
      at += bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await file.close();
  }
}

function fileInput(path: string, name: string, { size, mtimeMs }: Stats): Input {
  return {
    name,
    size,
    modifiedAt: mtimeMs,
    open: (range) => readRange(path, range?.start ?? 0, range?.end ?? size),
  };
}

/** Links are not followed: an unpacked bundle's links can point anywhere on this machine. */
async function* filesUnder(folder: string, prefix: string): AsyncIterable<Input> {
  const entries = await readdir(folder, { withFileTypes: true });
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, entry.name);
    if (entry.isFile()) yield fileInput(path, prefix + entry.name, await stat(path));
    if (entry.isDirectory() && !NEVER_CAPTURES.has(entry.name)) {
      yield* filesUnder(path, `${prefix}${entry.name}/`);
    }
  }
}

/** Spools into a folder that is made when it is first needed. */
export function temporarySpool(parent = tmpdir()): Omit<OpenedPaths, "inputs"> {
  let folder: Promise<string> | undefined;
  let spooled = 0;

  return {
    async spool(name, bytes) {
      folder ??= mkdtemp(join(parent, "deadhop-"));
      const path = join(await folder, String(spooled++));
      await writeFile(path, bytes);
      return fileInput(path, name, await stat(path));
    },
    async close() {
      if (folder) await rm(await folder, { recursive: true, force: true });
    },
  };
}

/** Opens files, folders and `-` (standard input) as inputs. */
export async function openPaths(paths: readonly string[]): Promise<OpenedPaths> {
  const { spool, close } = temporarySpool();

  async function* inputsAt(path: string, name: string): AsyncIterable<Input> {
    const alone = paths.length === 1;
    if (path === "-") {
      yield { ...(await spool("stdin", process.stdin)), alone };
      return;
    }

    const stats = await stat(path);
    if (stats.isDirectory()) yield* filesUnder(path, alone || name === "" ? "" : `${name}/`);
    else if (stats.isFile() && stats.size > 0) yield { ...fileInput(path, name, stats), alone };
    // A pipe, as from `<(ssh n1 ip a)`, can be read once, and a file in /proc claims to be empty.
    else yield { ...(await spool(name, (await open(path)).createReadStream())), alone };
  }

  const inputs: Input[] = [];
  const names = inputNames(paths);
  for (const [index, path] of paths.entries()) {
    try {
      for await (const input of inputsAt(path, names[index] ?? "")) inputs.push(input);
    } catch (error) {
      await close();
      throw unreadable(path, error);
    }
  }
  return { inputs, spool, close };
}
