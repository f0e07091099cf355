import { Buffer } from "node:buffer";

const PAGE_WORDS = 1 << 16;
const FIRST_SLOTS = 1 << 10;
const BYTES_PER_WORD = 4;
const MOST_BYTES_PER_CHARACTER = 3;
const EMPTY = 0;

/** How most of kube-proxy's rules begin and end. A record holds the number of its frame instead. */
const FRAMES: readonly (readonly [opening: string, closing: string])[] = [
  ["-m statistic --mode random --probability 0.", ""],
  ["-p tcp -m tcp -j DNAT --to-destination ", ""],
  ["-s ", "/32 -j KUBE-MARK-MASQ"],
  ["meta random & 2147483647 < ", ""],
  ["meta l4proto tcp ", ""],
  ["ip saddr ", " counter jump KUBE-MARK-MASQ"],
  ["KUBE-SEP-", ""],
  ["", ""],
];
const FRAME_BITS = 3;
const FRAME_MASK = (1 << FRAME_BITS) - 1;

const encoder = new TextEncoder();

/**
 * Stores each distinct text once, as UTF-8 outside the JavaScript heap, and numbers it from 1.
 * A Map of strings takes twice the memory, all of it heap.
 *
 * A record is one word for its frame and its length in bytes, then the rest of the text, padded
 * to whole 32-bit words so that it can be hashed and compared four bytes at a time.
 */
export class TextPool {
  private readonly pages: Int32Array[] = [];
  /** The same memory, for decoding. */
  private readonly pageBytes: Buffer[] = [];
  private page = new Int32Array(0);
  private used = 0;
  /** By id: page number * PAGE_WORDS + offset. */
  private places = new Uint32Array(FIRST_SLOTS);
  private count = 0;
  /** An open-addressed hash table of ids. */
  private slots = new Uint32Array(FIRST_SLOTS);
  /** By slot, the top of its text's hash, which spares most visits to another text's page. */
  private tags = new Uint8Array(FIRST_SLOTS);
  private wantedHash = 0;
  /** The record being looked up. */
  private wanted = new Int32Array(1);
  private wantedBytes = new Uint8Array(0);

  get size(): number {
    return this.count;
  }

  add(text: string): number {
    const slot = this.slotOf(text);
    const known = this.slots[slot];
    if (known) return known;

    const id = this.storeWanted();
    this.slots[slot] = id;
    this.tags[slot] = tagOf(this.wantedHash);
    if (id * 2 > this.slots.length) this.growSlots();
    return id;
  }

  find(text: string): number | undefined {
    return this.slots[this.slotOf(text)] || undefined;
  }

  text(id: number): string {
    const offset = this.offsetOf(id);
    const start = (offset + 1) * BYTES_PER_WORD;
    const header = this.pageOf(id)[offset] ?? 0;
    const end = start + (header >>> FRAME_BITS);
    const rest = this.pageBytes[this.pageNumberOf(id)]?.toString("utf8", start, end) ?? "";
    const frame = FRAMES[header & FRAME_MASK];
    return `${frame?.[0]}${rest}${frame?.[1]}`;
  }

  private slotOf(text: string): number {
    this.want(text);
    const mask = this.slots.length - 1;
    const tag = tagOf(this.wantedHash);
    for (let slot = this.wantedHash & mask; ; slot = (slot + 1) & mask) {
      const id = this.slots[slot];
      if (!id || (this.tags[slot] === tag && this.isWanted(id))) return slot;
    }
  }

  private want(text: string): void {
    const room = text.length * MOST_BYTES_PER_CHARACTER + BYTES_PER_WORD;
    if (room > this.wantedBytes.length) {
      this.wanted = new Int32Array(room);
      this.wantedBytes = new Uint8Array(this.wanted.buffer, BYTES_PER_WORD);
    }
    const frame = FRAMES.findIndex((each) => isFramedBy(text, each[0], each[1]));
    const [opening = "", closing = ""] = FRAMES[frame] ?? [];
    const rest = text.slice(opening.length, text.length - closing.length);
    const { written } = encoder.encodeInto(rest, this.wantedBytes);
    this.wanted[0] = (written << FRAME_BITS) | frame;
    for (let pad = written; pad % BYTES_PER_WORD !== 0; pad++) this.wantedBytes[pad] = 0;
    this.wantedHash = hashRecord(this.wanted, 0);
  }

  private isWanted(id: number): boolean {
    const page = this.pageOf(id);
    const start = this.offsetOf(id);
    const words = recordWords(this.wanted, 0);
    for (let word = 0; word < words; word++) {
      if (page[start + word] !== this.wanted[word]) return false;
    }
    return true;
  }

  private storeWanted(): number {
    const words = recordWords(this.wanted, 0);
    if (this.used + words > this.page.length) {
      this.page = new Int32Array(Math.max(PAGE_WORDS, words));
      this.pages.push(this.page);
      this.pageBytes.push(Buffer.from(this.page.buffer));
      this.used = 0;
    }
    for (let word = 0; word < words; word++) this.page[this.used + word] = this.wanted[word] ?? 0;

    const id = ++this.count;
    if (id === this.places.length) {
      const places = new Uint32Array(id * 2);
      places.set(this.places);
      this.places = places;
    }
    this.places[id] = (this.pages.length - 1) * PAGE_WORDS + this.used;
    this.used += words;
    return id;
  }

  private growSlots(): void {
    this.slots = new Uint32Array(this.slots.length * 2);
    this.tags = new Uint8Array(this.slots.length);
    const mask = this.slots.length - 1;
    for (let id = 1; id <= this.count; id++) {
      const hash = hashRecord(this.pageOf(id), this.offsetOf(id));
      let slot = hash & mask;
      while (this.slots[slot] !== EMPTY) slot = (slot + 1) & mask;
      this.slots[slot] = id;
      this.tags[slot] = tagOf(hash);
    }
  }

  private pageOf(id: number): Int32Array {
    return this.pages[this.pageNumberOf(id)] ?? this.page;
  }

  private pageNumberOf(id: number): number {
    return Math.floor((this.places[id] ?? 0) / PAGE_WORDS);
  }

  private offsetOf(id: number): number {
    return (this.places[id] ?? 0) % PAGE_WORDS;
  }
}

function isFramedBy(text: string, opening: string, closing: string): boolean {
  const hasRoom = text.length >= opening.length + closing.length;
  return hasRoom && text.startsWith(opening) && text.endsWith(closing);
}

function recordWords(page: Int32Array, start: number): number {
  return 1 + ((((page[start] ?? 0) >>> FRAME_BITS) + BYTES_PER_WORD - 1) >> 2);
}

function tagOf(hash: number): number {
  return hash >>> 24;
}

function hashRecord(page: Int32Array, start: number): number {
  const end = start + recordWords(page, start);
  let hash = 0;
  for (let word = start; word < end; word++) {
    hash = Math.imul(hash ^ (page[word] ?? 0), 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  return hash;
}
