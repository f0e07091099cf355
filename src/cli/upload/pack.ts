import { Readable, type Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import tar from "tar-stream";
import { count } from "../../base/words.ts";
import { peek } from "../../intake/bytes.ts";
import {
  isWorthReading,
  memoryInput,
  NOISE_BYTES,
  NOISE_FILE_BYTES,
  surveyFile,
  walkFiles,
} from "../../intake/index.ts";
import type { Input, Spool } from "../../intake/input.ts";
import { describeBytes } from "../../intake/limits.ts";
import type { Notice } from "../../model/facts/source.ts";
import type { Opened } from "../inputs.ts";

const SEND_AS_IS_BYTES = 8 * 2 ** 20;
const IN_MEMORY_BYTES = 4 * 2 ** 20;

interface Packed {
  readonly body: Input;
  readonly kept: number;
  readonly leftOut: number;
  readonly damage: readonly Notice[];
}

/**
 * The body to send: one small file as it is, or else a tar.gz of what the analysis would read,
 * under the same paths. The same files give the same bytes, so a server can recognise a retry.
 */
export async function pack(opened: Opened, name: string): Promise<Input> {
  const { inputs, progress } = opened;
  const [first] = inputs;
  if (first?.alone && first.size <= SEND_AS_IS_BYTES) return first;

  let packed = await repack(opened, name, []);
  // Repacking would hide the damage from the server, whose report must tell of it.
  const { damage } = packed;
  if (damage.length > 0) {
    if (first?.alone) return first;
    const damaged = inputs.filter((input) =>
      damage.some(({ path }) => `${path}/`.startsWith(`${input.name}/`)),
    );
    packed = await repack(opened, name, damaged);
  }

  const { body, kept, leftOut } = packed;
  if (kept === 0) {
    throw new Error("There is nothing to upload: deadhop reads none of these files.");
  }
  const others = leftOut > 0 ? `, leaving out ${leftOut} that would not be read` : "";
  progress.note(`Packed ${count(kept, "file")} into ${describeBytes(body.size)}${others}.`);
  return body;
}

async function repack(opened: Opened, name: string, unopened: readonly Input[]): Promise<Packed> {
  const archive = tar.pack();
  const gzip = createGzip();
  const [body, tally] = await Promise.all([
    opened.intake.spool(name.endsWith(".tar.gz") ? name : `${name}.tar.gz`, gzip),
    fill(archive, opened, unopened),
    pipeline(archive, gzip),
  ]);
  return { body, ...tally };
}

/** A tar.gz of these files as they are. */
export async function writeArchive(files: readonly Input[], to: Writable): Promise<void> {
  const archive = tar.pack();
  async function addAll(): Promise<void> {
    for (const file of files) await add(archive, file.name, file, file.modifiedAt);
    archive.finalize();
  }
  await Promise.all([addAll(), pipeline(archive, createGzip(), to)]);
}

async function add(archive: tar.Pack, name: string, file: Input, modifiedAt = 0): Promise<void> {
  const header = { name, size: file.size, mtime: new Date(modifiedAt) };
  await pipeline(Readable.from(file.open()), archive.entry(header));
}

async function fill(
  archive: tar.Pack,
  { inputs, intake, progress }: Opened,
  unopened: readonly Input[],
): Promise<Omit<Packed, "body">> {
  const damage: Notice[] = [];
  const onDamage = (notice: Notice): void => void damage.push(notice);
  const tally = { kept: unopened.length, leftOut: 0, damage };
  let noiseBytes = 0;

  for (const input of unopened) await add(archive, input.name, input);

  const others = inputs.filter((input) => !unopened.includes(input));
  for await (const leaf of walkFiles(others, { ...intake, onDamage })) {
    const { path, head, isAlone, modifiedAt } = leaf;
    progress.show(() => `Packing ${path}`);

    // Of other programs' logs the analysis reads only the start, and only so many.
    const { isNoise } = surveyFile(path, head, isAlone);
    const isRead = isNoise ? noiseBytes < NOISE_BYTES : isAlone || isWorthReading(path, head);
    if (!isRead) {
      tally.leftOut++;
      continue;
    }

    const file = await hold(path, isNoise ? startOf(leaf.bytes) : leaf.bytes, intake.spool);
    if (isNoise) noiseBytes += Math.min(file.size, NOISE_FILE_BYTES);

    await add(archive, path, file, modifiedAt);
    tally.kept++;
  }

  archive.finalize();
  return tally;
}

/** One byte more than is read, so that the server's report also says that the file went on. */
async function* startOf(bytes: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  let left = NOISE_FILE_BYTES + 1;

  for await (const chunk of bytes) {
    yield chunk.subarray(0, left);
    left -= chunk.length;
    if (left <= 0) return;
  }
}

/** A tar header states the size, which a member of a compressed stream tells only at its end. */
async function hold(path: string, bytes: AsyncIterable<Uint8Array>, spool: Spool): Promise<Input> {
  const start = await peek(bytes, IN_MEMORY_BYTES);
  return start.isWhole ? memoryInput(path, start.head) : spool(path, start.bytes);
}
