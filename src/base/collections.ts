export type NonEmpty<T> = [T, ...T[]];

export function append<Key, T>(groups: Map<Key, T[]>, key: Key, item: T): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}

/** Groups keep the order of their first items. */
export function groupBy<Key, T>(
  items: Iterable<T>,
  keyOf: (item: T) => Key,
): Map<Key, NonEmpty<T>> {
  const groups = new Map<Key, NonEmpty<T>>();
  for (const item of items) append(groups, keyOf(item), item);
  return groups;
}

/** Like `groupBy`, for items that have any number of keys. An item stands once under each. */
export function indexBy<Key, T>(items: Iterable<T>, keysOf: (item: T) => Key[]): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    for (const key of keysOf(item)) if (groups.get(key)?.at(-1) !== item) append(groups, key, item);
  }
  return groups;
}

export function unique<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}

/** The first item for each key. */
export function uniqueBy<T>(items: Iterable<T>, keyOf: (item: T) => unknown): T[] {
  const first = new Map<unknown, T>();
  for (const item of items) {
    const key = keyOf(item);
    if (!first.has(key)) first.set(key, item);
  }
  return [...first.values()];
}

export function isDefined<T>(value: T | undefined): value is T {
  return value !== undefined;
}

/** `filter` reserves room for 17 items, which in a list that is kept can outweigh the items. */
export function definedIn<T>(items: (T | undefined)[]): T[] {
  return items.every(isDefined) ? items : items.filter(isDefined);
}

export function intersects<T>(a: ReadonlySet<T>, b: ReadonlySet<T>): boolean {
  if (a.size > b.size) return intersects(b, a);
  for (const item of a) if (b.has(item)) return true;
  return false;
}

export function shortest<T>(lists: readonly (readonly T[])[]): readonly T[] {
  return lists.reduce((best, list) => (list.length < best.length ? list : best), lists[0] ?? []);
}
