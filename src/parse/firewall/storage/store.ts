import type { ParseContext } from "../../format.ts";
import { TextPool } from "./text-pool.ts";

/** Enough for the rules that the nodes of a 1,000-Service cluster share, in under 10 MB. */
const MOST_KEPT = 20_000;

/** Gives the typed form of a stored text. */
export type Reader<T> = (id: number) => T;

/**
 * The rules and set elements of every node of one analysis. They are kept as text, which is a
 * sixth of the size of their typed form, and parsed when they are asked for.
 */
export class FirewallStore {
  readonly texts = new TextPool();
  private readonly readers = new Map<string, Reader<unknown>>();
  private kept = 0;

  /** Every caller that gives one `dialect` must give the same parser, since results are shared. */
  reader<T>(dialect: string, parse: (text: string) => T): Reader<T> {
    const reader = this.readers.get(dialect) ?? this.remembering(parse);
    this.readers.set(dialect, reader);
    return reader as Reader<T>;
  }

  private remembering<T>(parse: (text: string) => T): Reader<T> {
    const known = new Map<number, T>();
    let wasAsked = new Uint8Array(0);
    return (id) => {
      const found = known.get(id);
      if (found !== undefined) return found;

      const parsed = parse(this.texts.text(id));
      // One large node's rules are mostly read once, and many nodes' shared rules again and again.
      if (wasAsked[id] && this.kept++ < MOST_KEPT) known.set(id, parsed);
      if (id >= wasAsked.length) wasAsked = new Uint8Array(this.texts.size + 1);
      wasAsked[id] = 1;
      return parsed;
    };
  }
}

function createStore(): FirewallStore {
  return new FirewallStore();
}

export function storeOf(context: ParseContext): FirewallStore {
  return context.shared(createStore);
}

function createStoreOfCopies(): FirewallStore {
  return new FirewallStore();
}

/** nft shows iptables-nft's tables again. Kept apart, they can be let go once they prove unused. */
export function storeOfCopies(context: ParseContext): FirewallStore {
  return context.shared(createStoreOfCopies);
}

/** Unsigned integers, in the narrowest array that holds them. */
export type Column = Uint16Array | Uint32Array;

export function column(numbers: readonly number[] | Uint32Array): Column {
  if (numbers.every((number) => number <= 0xffff)) return new Uint16Array(numbers);
  return numbers instanceof Uint32Array ? numbers : new Uint32Array(numbers);
}
