import { groupBy } from "../../base/collections.ts";
import type { Merge } from "./descriptor.ts";
import type { KubeObject } from "./kube.ts";
import type { Located } from "./source.ts";

// The ways in which a descriptor can merge its facts.

export function keepAll<T>(facts: readonly T[]): readonly T[] {
  return facts;
}

/** For a kind that one source never repeats: merges only when there are several sources. */
export function acrossSources<T extends Located>(merge: Merge<T>): Merge<T> {
  return (facts, key) => {
    return facts.every(({ source }) => source === facts[0]?.source) ? facts : merge(facts, key);
  };
}

/** For keys that one source can repeat: the first source to show a key gives all of its facts. */
export function fromFirstSource<T extends Located>(
  facts: readonly T[],
  keyOf: (fact: T) => string,
): T[] {
  const owners = new Map<string, T["source"]>();
  return facts.filter((fact) => {
    const key = keyOf(fact);
    if (!owners.has(key)) owners.set(key, fact.source);
    return owners.get(key) === fact.source;
  });
}

export function combineByKey<T extends Located>(
  facts: readonly T[],
  key: (fact: T) => string,
): T[] {
  return [...groupBy(facts, key).values()].map(combine);
}

export function wholeFirst(a: { whole: boolean }, b: { whole: boolean }): number {
  return Number(b.whole) - Number(a.whole);
}

/** The fullest view of a thing, with what only the others show. The later of two equals wins. */
export function combine<T extends Located>(views: readonly T[]): T {
  if (views.length === 1) return views[0] as T;
  const fullestLast = views.map(knownFields).sort((a, b) => {
    return Object.keys(a).length - Object.keys(b).length;
  });
  return Object.assign({}, ...fullestLast);
}

export function knownFields<T extends object>(fact: T): Partial<T> {
  const known = Object.entries(fact).filter(([, value]) => value !== undefined);
  return Object.fromEntries(known) as Partial<T>;
}

/** Combines the views of each object. One without a namespace joins its only namesake. */
export function combineObjects<T extends KubeObject>(objects: readonly T[]): T[] {
  const names = new Set(objects.map(({ name }) => name));
  return names.size === objects.length ? [...objects] : viewsOfEach(objects).map(combineViews);
}

export function viewsOfEach<T extends KubeObject>(objects: readonly T[]): T[][] {
  return [...groupBy(objects, ({ name }) => name).values()].flatMap((namesakes) => {
    if (namesakes.length === 1) return [namesakes];
    const byNamespace = groupBy(namesakes, (object) => object.namespace || undefined);
    const isOneObject = byNamespace.size === 2 && byNamespace.has(undefined);
    return isOneObject ? [namesakes] : [...byNamespace.values()];
  });
}

/** The live object wins. A manifest adds only what no live view could have shown. */
export function combineViews<T extends KubeObject>(views: readonly T[]): T {
  const live = views.filter(({ isManifest }) => !isManifest);
  if (live.length === 0 || live.length === views.length) return combine(views);
  if (live.some(showsEveryField)) return combine(live);

  const manifest = combine(views.filter(({ isManifest }) => isManifest));
  const { source, line } = manifest;
  const marks = { isManifest: undefined, manifest: { source, line } };
  return { ...manifest, ...knownFields(combine(live)), ...marks };
}

function showsEveryField({ source, partial }: KubeObject): boolean {
  return !partial && (source.kind === "yaml" || source.kind === "json");
}
