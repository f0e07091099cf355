import { Buffer } from "node:buffer";
import { buffer } from "node:stream/consumers";
import { gunzipSync, gzipSync } from "node:zlib";
import { watched } from "../../intake/bytes.ts";
import { isWorthReading, redactedLines, walkFiles } from "../../intake/index.ts";
import type { Input, IntakeOptions } from "../../intake/input.ts";
import type { Notice } from "../../model/facts/source.ts";
import { detach } from "../../parse/format.ts";
import type { BlobStore } from "../../store/blobs.ts";
import type { PackLocation } from "../../store/schema.ts";
import { blobReader, type RangeReader } from "./stored-input.ts";

// A pack holds a bundle's redacted sources in one blob: blocks of whole lines, each gzipped by
// itself so that any line is one small read away, and then an index of them.

export interface PackedFile {
  readonly path: string;
  readonly modifiedAt?: number;
  readonly isAlone: boolean;
  readonly isCut?: boolean;
  readonly blocks: readonly Block[];
}

interface Block {
  /** Its place in the blob. */
  readonly start: number;
  readonly end: number;
  /** Of its text. */
  readonly lines: number;
  readonly bytes: number;
}

const BLOCK_CHARACTERS = 512 * 1024;
/** JSON can come as one line of many megabytes. */
const LONGEST_SHOWN = 5000;
const NEWLINE = 10;

export async function writePack(
  blobs: BlobStore,
  key: string,
  inputs: readonly Input[],
  options: IntakeOptions,
): Promise<Omit<PackLocation, "uploads">> {
  let size = 0;
  let indexOffset = 0;
  const damage: Notice[] = [];
  const onDamage = (notice: Notice): void => void damage.push(notice);

  async function* content(): AsyncGenerator<Uint8Array> {
    const index: PackedFile[] = [];
    for await (const leaf of walkFiles(inputs, { ...options, onDamage })) {
      const { path, modifiedAt, isAlone, head, bytes } = leaf;
      if (!isAlone && !isWorthReading(path, head)) continue;

      // An empty file is listed too: it shows that a command printed nothing.
      const blocks: Block[] = [];
      for await (const { text, lines } of redactedBlocks(bytes)) {
        const packed = gzipSync(text, { level: 3 });
        blocks.push({ start: size, end: size + packed.length, lines, bytes: text.length });
        size += packed.length;
        yield packed;
      }
      index.push({ path, modifiedAt, isAlone, isCut: leaf.wasCut() || undefined, blocks });
    }

    const packedIndex = gzipSync(JSON.stringify(index));
    indexOffset = size;
    size += packedIndex.length;
    yield packedIndex;
  }

  await blobs.put(key, content());
  return { key, size, indexOffset, damage };
}

async function* redactedBlocks(
  bytes: AsyncIterable<Uint8Array>,
): AsyncGenerator<{ text: Buffer; lines: number }> {
  let lastByte = NEWLINE;
  const passing = watched(bytes, (chunk) => (lastByte = chunk.at(-1) ?? lastByte));

  let lines: string[] = [];
  let characters = 0;
  for await (const batch of redactedLines(passing)) {
    for (const line of batch) {
      if (characters >= BLOCK_CHARACTERS) {
        yield { text: Buffer.from(`${lines.join("\n")}\n`), lines: lines.length };
        lines = [];
        characters = 0;
      }
      lines.push(line);
      characters += line.length + 1;
    }
  }

  // A missing line end tells a parser that the file may have been cut. In UTF-16 a zero follows it.
  const ending = lastByte === NEWLINE || lastByte === 0 ? "\n" : "";
  if (lines.length > 0) yield { text: Buffer.from(lines.join("\n") + ending), lines: lines.length };
}

export async function readIndex(blobs: BlobStore, pack: PackLocation): Promise<PackedFile[]> {
  const packed = await buffer(blobs.get(pack.key, { start: pack.indexOffset, end: pack.size }));
  return JSON.parse(gunzipSync(packed).toString());
}

export function lineCount(file: PackedFile): number {
  return file.blocks.reduce((sum, block) => sum + block.lines, 0);
}

/** The blocks that hold units `start` to `end`, each with the number of units before it. */
async function* blocksWithin(
  read: RangeReader,
  file: PackedFile,
  unit: "lines" | "bytes",
  { start, end }: { start: number; end: number },
): AsyncGenerator<{ text: Buffer; before: number; block: Block }> {
  let before = 0;
  for (const block of file.blocks) {
    if (before < end && before + block[unit] > start) {
      yield { text: gunzipSync(await buffer(read(block))), before, block };
    }
    before += block[unit];
  }
}

function shortened(line: string): string {
  return line.length > LONGEST_SHOWN ? `${detach(line.slice(0, LONGEST_SHOWN))}…` : line;
}

/** `start` counts from 0, and `end` is exclusive. */
export async function readLines(
  blobs: BlobStore,
  pack: PackLocation,
  file: PackedFile,
  { start, end }: { start: number; end: number },
): Promise<string[]> {
  const read: RangeReader = (range) => blobs.get(pack.key, range);
  const lines: string[] = [];
  for await (const { text, before, block } of blocksWithin(read, file, "lines", { start, end })) {
    const all = text.toString().split("\n", block.lines);
    lines.push(...all.slice(Math.max(0, start - before), end - before).map(shortened));
  }
  return lines;
}

export async function packInputs(blobs: BlobStore, pack: PackLocation): Promise<Input[]> {
  const read = blobReader(blobs, pack.key, pack.size);

  return (await readIndex(blobs, pack)).map((file) => {
    const size = file.blocks.reduce((sum, block) => sum + block.bytes, 0);
    return {
      name: file.path,
      archivedAt: file.modifiedAt,
      alone: file.isAlone,
      isCut: file.isCut,
      size,
      async *open(range = { start: 0, end: size }) {
        for await (const { text, before } of blocksWithin(read, file, "bytes", range)) {
          yield text.subarray(Math.max(0, range.start - before), range.end - before);
        }
      },
    };
  });
}
