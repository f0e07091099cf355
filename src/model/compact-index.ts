import { type Hashable, HashIndex, hashOf } from "./hash-index.ts";
import { IntegerList } from "./integer-list.ts";

/**
 * Finds items by key, in their order. It holds 16 bytes for each key, where a Map of arrays holds
 * 100, which decides whether 50,000 pods fit a Worker.
 */
export class CompactIndex<Key extends Hashable, T> {
  readonly #items: readonly T[];
  readonly #keysOf: (item: T) => readonly Key[];
  /** Each key of each item is one entry. */
  readonly #entries: HashIndex;
  readonly #itemOfEntry: Int32Array;

  constructor(items: readonly T[], keysOf: (item: T) => readonly Key[]) {
    const hashes = new IntegerList(items.length);
    const positions = new IntegerList(items.length);
    items.forEach((item, position) => {
      for (const key of keysOf(item)) {
        hashes.push(hashOf(key));
        positions.push(position);
      }
    });

    this.#items = items;
    this.#keysOf = keysOf;
    this.#entries = new HashIndex(hashes.finish());
    this.#itemOfEntry = positions.finish();
  }

  get(key: Key): T[] {
    const found: T[] = [];
    for (const entry of this.#entries.positionsOf(hashOf(key))) {
      const item = this.#items[this.#itemOfEntry[entry] ?? 0];
      if (item === undefined || item === found.at(-1)) continue;
      if (this.#keysOf(item).includes(key)) found.push(item);
    }
    return found;
  }
}

export function indexByName<T extends { readonly name: string }>(
  items: readonly T[],
): CompactIndex<string, T> {
  return new CompactIndex(items, ({ name }) => [name]);
}
