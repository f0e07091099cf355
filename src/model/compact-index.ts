type Key = string | number | bigint;

const END = -1;

/**
 * Finds items by key, in their order. It holds about 20 bytes for each key, where a Map of arrays
 * holds 100, which decides whether 50,000 pods fit a Worker.
 */
export class CompactIndex<K extends Key, T> {
  readonly #items: readonly T[];
  readonly #keysOf: (item: T) => readonly K[];
  /** By entry, of which each key of each item has one. */
  readonly #hashes: Int32Array;
  readonly #positions: Int32Array;
  readonly #nextInBucket: Int32Array;
  readonly #firstInBucket: Int32Array;

  constructor(items: readonly T[], keysOf: (item: T) => readonly K[]) {
    const hashes: number[] = [];
    const positions: number[] = [];
    items.forEach((item, position) => {
      for (const key of keysOf(item)) {
        hashes.push(hashOf(key));
        positions.push(position);
      }
    });

    this.#items = items;
    this.#keysOf = keysOf;
    this.#hashes = new Int32Array(hashes);
    this.#positions = new Int32Array(positions);
    this.#nextInBucket = new Int32Array(hashes.length);
    this.#firstInBucket = new Int32Array(hashes.length + 1).fill(END);

    for (let entry = hashes.length - 1; entry >= 0; entry--) {
      const bucket = this.#bucketOf(hashes[entry] ?? 0);
      this.#nextInBucket[entry] = this.#firstInBucket[bucket] ?? END;
      this.#firstInBucket[bucket] = entry;
    }
  }

  get(key: K): T[] {
    const hash = hashOf(key);
    const found: T[] = [];

    let entry = this.#firstInBucket[this.#bucketOf(hash)] ?? END;
    for (; entry !== END; entry = this.#nextInBucket[entry] ?? END) {
      const item = this.#items[this.#positions[entry] ?? END];
      if (this.#hashes[entry] !== hash || item === undefined || item === found.at(-1)) continue;
      if (this.#keysOf(item).includes(key)) found.push(item);
    }
    return found;
  }

  #bucketOf(hash: number): number {
    return (hash >>> 1) % this.#firstInBucket.length;
  }
}

export function indexByName<T extends { readonly name: string }>(
  items: readonly T[],
): CompactIndex<string, T> {
  return new CompactIndex(items, ({ name }) => [name]);
}

function hashOf(key: Key): number {
  if (typeof key === "number") return mix(0, key);

  const text = typeof key === "string" ? key : key.toString(16);
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = mix(hash, text.charCodeAt(at));
  return hash;
}

function mix(hash: number, value: number): number {
  const product = Math.imul(hash ^ value, 0x9e3779b1);
  return product ^ (product >>> 15);
}
