import { groupBy } from "../../../base/collections.ts";
import {
  type FirewallSet,
  type SetElement,
  type Value,
  valueHolds,
} from "../../../model/facts/firewall.ts";
import type { Located, Source } from "../../../model/facts/source.ts";
import type { Ip } from "../../../net/ip.ts";
import { bitsOf } from "../../../net/prefix.ts";
import type { Reader, StoredLine } from "./store.ts";

/** An element without its place, so that nodes can share it. */
export type Entry = Omit<SetElement, keyof Located>;

type Key = readonly (Ip | number | string)[];

export interface Entries {
  readonly length: number;
  entry(index: number): Entry;
  line(index: number): number;
}

export interface SetHeading extends Located {
  readonly name: string;
  readonly whole: boolean;
}

/** Marks an element that holds more than one key. */
const WIDE = undefined;

export class ElementSet implements FirewallSet {
  readonly source: Source;
  readonly line: number;
  readonly name: string;
  readonly whole: boolean;
  readonly #entries: Entries;
  #index: Map<string | typeof WIDE, number[]> | undefined;

  constructor(heading: SetHeading, entries: Entries) {
    this.source = heading.source;
    this.line = heading.line;
    this.name = heading.name;
    this.whole = heading.whole;
    this.#entries = entries;
  }

  *elements(): Iterable<SetElement> {
    for (let index = 0; index < this.#entries.length; index++) yield this.#element(index);
  }

  find(key: Key): SetElement | undefined {
    if (this.#entries.length === 0) return undefined;
    const index = this.#holding(key, textOf(key))[0] ?? this.#narrowestFirst(key)[0];
    return index === undefined ? undefined : this.#element(index);
  }

  #narrowestFirst(key: Key): number[] {
    const widthAt = (index: number): number => width(this.#entries.entry(index).key);
    return this.#holding(key, WIDE).sort((a, b) => widthAt(a) - widthAt(b));
  }

  #holding(key: Key, text: string | typeof WIDE): number[] {
    const entries = this.#entries;
    this.#index ??= groupBy(Array(entries.length).keys(), (at) => textOf(entries.entry(at).key));

    return (this.#index.get(text) ?? []).filter((at) => {
      const values = entries.entry(at).key;
      return (
        values.length === key.length && values.every((value, part) => valueHolds(value, key[part]))
      );
    });
  }

  #element(index: number): SetElement {
    return { source: this.source, line: this.#entries.line(index), ...this.#entries.entry(index) };
  }
}

export function storedEntries(elements: readonly StoredLine[], read: Reader<Entry>): Entries {
  return {
    length: elements.length,
    entry: (index) => read(elements[index]?.text ?? ""),
    line: (index) => elements[index]?.line ?? 0,
  };
}

function isWildcard(value: Value): value is `${string}*` {
  return typeof value === "string" && value.endsWith("*");
}

/** The logarithm of the number of keys that an element holds. */
function width(values: readonly Value[]): number {
  let bits = 0;
  for (const value of values) {
    if (typeof value !== "object") continue;
    if ("length" in value) bits += bitsOf(value.ip) - value.length;
    else bits += Math.log2(Number(value.to) - Number(value.from) + 1);
  }
  return bits;
}

function textOf(values: readonly Value[]): string | typeof WIDE {
  const isWide = values.some((value) => typeof value === "object" || isWildcard(value));
  return isWide ? WIDE : values.join(" ");
}
