import { buffer } from "node:stream/consumers";
import type { Notice } from "../../model/facts/source.ts";
import { type Bytes, memoryInput, type Peeked, peek, watched } from "../bytes.ts";
import type { Input, IntakeOptions, Spool } from "../input.ts";
import { DEFAULT_LIMITS, describeBytes, Meter } from "../limits.ts";
import {
  type Compression,
  containerOf,
  DamagedArchive,
  damaged,
  hasLostSignature,
  type Member,
  unsupported,
} from "./sniff.ts";

/** A file that is not itself an archive. */
export interface Leaf extends Pick<Peeked, "head" | "isWhole"> {
  /** Valid until the next file is asked for. Damage ends it early, and throws nothing. */
  readonly bytes: Bytes;
  /** Once `bytes` has ended: whether damage ended it. */
  wasCut(): boolean;
  /** The path that evidence shows. */
  readonly path: string;
  /** Only an archive's word is taken for it: copying a loose file changes its time. */
  readonly modifiedAt?: number;
  /** The user picked this very file, and nothing else. */
  readonly isAlone: boolean;
}

interface WalkOptions extends IntakeOptions {
  /** Told of each archive that could not be read to its end. */
  readonly onDamage?: (notice: Notice) => void;
  /** Whether to look at this file or into this archive. */
  readonly enters?: (path: string) => boolean;
}

interface Walk extends WalkOptions {
  readonly meter: Meter;
  /** Each failure, with the outermost file that it reached: that is the one to send again. */
  readonly damage: Map<DamagedArchive, string>;
}

interface Entry {
  readonly path: string;
  readonly bytes: Bytes;
  readonly depth: number;
  readonly isAlone: boolean;
  readonly modifiedAt?: number;
  /** The same bytes, where they can be read in part. */
  readonly input?: Input;
  readonly wasCompressed?: boolean;
}

/** Every entry of an encrypted zip fails by itself. */
const MOST_DAMAGE_TOLD = 100;
const MEMORY_SPOOL_BYTES = 32 * 2 ** 20;

const spoolInMemory: Spool = async (name, bytes) => {
  const bounded = watched(bytes, (_, size) => {
    if (size <= MEMORY_SPOOL_BYTES) return;
    const most = describeBytes(MEMORY_SPOOL_BYTES);
    throw unsupported(`a zip over ${most} is not read inside another archive`);
  });
  return memoryInput(name, await buffer(bounded));
};

/** Every file of every input, through any archives, which are known by their content. */
export async function* walkFiles(
  inputs: readonly Input[],
  options: WalkOptions = {},
): AsyncIterable<Leaf> {
  const sent = inputs.reduce((sum, input) => sum + input.size, 0);
  const meter = new Meter({ ...DEFAULT_LIMITS, ...options.limits }, sent);
  const walk: Walk = { ...options, meter, damage: new Map() };
  const timesNamed = new Map<string, number>();

  for (const input of inputs) {
    const times = (timesNamed.get(input.name) ?? 0) + 1;
    timesNamed.set(input.name, times);
    // Each node's `ipvsadm.txt` can arrive under that one name.
    const path = times === 1 ? input.name : `${times}/${input.name}`;
    const isAlone = input.alone === true;

    walk.meter.countEntry();
    if (!isAlone && options.enters?.(path) === false) continue;
    const modifiedAt = input.archivedAt;
    yield* walkEntry({ path, bytes: input.open(), depth: 0, isAlone, modifiedAt, input }, walk);
  }

  const found = [...walk.damage].map(([{ message }, path]) => ({ path, message }));
  const damage = [...(options.knownDamage ?? []), ...found];
  for (const notice of damage.slice(0, MOST_DAMAGE_TOLD)) options.onDamage?.(notice);
}

async function* walkEntry(entry: Entry, walk: Walk): AsyncIterable<Leaf> {
  let peeked: Peeked | undefined;
  try {
    peeked = await peek(entry.bytes);
    yield* walkContent(entry, peeked, walk);
  } catch (error) {
    if (!(error instanceof DamagedArchive)) throw error;
    walk.damage.set(error, entry.path);
  } finally {
    await peeked?.close();
  }
}

async function* walkContent(entry: Entry, peeked: Peeked, walk: Walk): AsyncIterable<Leaf> {
  const { path, modifiedAt, isAlone } = entry;
  const { head, bytes } = peeked;
  const container = containerOf(head);
  if (!container) {
    yield* walkLeaf(entry, peeked);
    return;
  }

  // A tar.gz is one level, not two.
  const depth = entry.depth + (container === "tar" && entry.wasCompressed ? 0 : 1);
  walk.meter.checkDepth(depth, path);

  if (container !== "tar" && container !== "zip") {
    const unpacked = walk.meter.unpacking(await decompress(container, peeked, walk.meter));
    const inner = { path, modifiedAt, isAlone, depth, bytes: unpacked, wasCompressed: true };
    yield* walkEntry(inner, walk);
    return;
  }

  for await (const member of members(container, { ...entry, bytes }, walk)) {
    const name = tidyName(member.name);
    const memberPath = isAlone ? name : `${path}/${name}`;
    if (walk.enters?.(memberPath) === false) continue;
    yield* walkEntry({ ...member, path: memberPath, depth, isAlone: false }, walk);
  }
}

async function* walkLeaf(entry: Entry, peeked: Peeked): AsyncIterable<Leaf> {
  const { path, modifiedAt, isAlone, input } = entry;
  const { head, failure } = peeked;
  if (hasLostSignature(path, head)) {
    throw failure() ?? damaged("archive", "its first bytes are missing or wrong");
  }

  const wasCut = (): boolean => input?.isCut === true || failure() instanceof DamagedArchive;
  const isWhole = peeked.isWhole && !wasCut();
  yield { path, modifiedAt, isAlone, head, isWhole, bytes: untilDamage(peeked.bytes), wasCut };
  if (failure()) throw failure();
}

async function* untilDamage(bytes: Bytes): Bytes {
  try {
    yield* bytes;
  } catch (error) {
    if (!(error instanceof DamagedArchive)) throw error;
  }
}

async function decompress(
  compression: Compression,
  { head, bytes }: Peeked,
  meter: Meter,
): Promise<Bytes> {
  if (compression === "xz") return (await import("./xz.ts")).unxz(bytes, meter);
  if (compression === "gzip") return (await import("./zlib.ts")).inflate(bytes, "gzip");

  const { unzstd, windowOf } = await import("./zstd.ts");
  meter.checkWindow(windowOf(head));
  return unzstd(bytes);
}

async function* members(container: "tar" | "zip", entry: Entry, walk: Walk): AsyncIterable<Member> {
  const onEntry = (): void => walk.meter.countEntry();
  if (container === "tar") {
    yield* (await import("./tar.ts")).tarMembers(entry.bytes, onEntry);
    return;
  }

  const input = entry.input ?? (await (walk.spool ?? spoolInMemory)(entry.path, entry.bytes));
  for await (const member of (await import("./zip.ts")).zipMembers(input, onEntry)) {
    yield { ...member, bytes: walk.meter.unpacking(member.bytes) };
  }
}

function tidyName(name: string): string {
  const parts = name.split("/").filter((part) => part !== "" && part !== "." && part !== "..");
  return parts.join("/").replace(/\p{Cc}/gu, "?");
}
