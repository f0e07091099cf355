/** Every literal is at least this long, which lets the search skip most of a line. */
export const SHORTEST_LITERAL = 10;

const GRAM = 4;
const STRIDE = SHORTEST_LITERAL - GRAM + 1;
const BUCKET_BITS = 14;
/** Setting this bit folds the case of letters, and merges only a few punctuation marks. */
const FOLD = 0x20;

interface Entry<Item> {
  readonly item: Item;
  /** Where in the literal the indexed characters stand. */
  readonly offset: number;
}

/**
 * Finds many literals at once, in any case. It samples four characters at every seventh place:
 * wherever a literal stands, one sample falls within its first ten characters. An alternation of
 * the same literals in one regular expression has to look at every place.
 */
export class LiteralIndex<Item extends { readonly literal: string }> {
  private readonly buckets = new Array<Entry<Item>[] | undefined>(1 << BUCKET_BITS).fill(undefined);

  constructor(items: readonly Item[]) {
    for (const item of items) {
      if (item.literal.length < SHORTEST_LITERAL) {
        throw new RangeError(`"${item.literal}" is too short to be searched for`);
      }
      for (let offset = 0; offset < STRIDE; offset++) {
        const bucket = bucketAt(item.literal, offset);
        this.buckets[bucket] = [...(this.buckets[bucket] ?? []), { item, offset }];
      }
    }
  }

  /** Each item whose literal is in the text, with its first position. */
  find(text: string): Map<Item, number> | undefined {
    let found: Map<Item, number> | undefined;
    for (let at = STRIDE - 1; at + GRAM <= text.length; at += STRIDE) {
      const entries = this.buckets[bucketAt(text, at)];
      if (entries === undefined) continue;

      for (const { item, offset } of entries) {
        if (!standsAt(text, at - offset, item.literal) || found?.has(item)) continue;
        found ??= new Map();
        found.set(item, at - offset);
      }
    }
    return found;
  }
}

function bucketAt(text: string, at: number): number {
  const gram =
    (text.charCodeAt(at) << 24) ^
    (text.charCodeAt(at + 1) << 16) ^
    (text.charCodeAt(at + 2) << 8) ^
    text.charCodeAt(at + 3);
  return Math.imul(gram | (FOLD * 0x01010101), 0x9e3779b1) >>> (32 - BUCKET_BITS);
}

function standsAt(text: string, start: number, literal: string): boolean {
  if (start + literal.length > text.length) return false;
  for (let index = 0; index < literal.length; index++) {
    const wanted = literal.charCodeAt(index) | FOLD;
    if ((text.charCodeAt(start + index) | FOLD) !== wanted) return false;
  }
  return true;
}
