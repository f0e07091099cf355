import { groupBy } from "../../base/collections.ts";
import type { KubeObject } from "../facts/kube.ts";
import { derived } from "./snapshot.ts";

/** Finds objects by name. An unknown namespace, on either side, matches if that is not ambiguous. */
export class ObjectIndex<T extends KubeObject> {
  readonly #objects: readonly T[];
  /** Thousands of namespaces can use one name, so it is not enough to go by. */
  readonly #byNamespace: Map<string | undefined, T[]>;
  readonly #byName = derived((objects: readonly T[]) => groupBy(objects, ({ name }) => name));

  constructor(objects: readonly T[]) {
    this.#objects = objects;
    this.#byNamespace = groupBy(objects, ({ namespace }) => namespace || undefined);
  }

  find(namespace: string | undefined, name: string): readonly T[] {
    if (namespace && !this.#byNamespace.has(undefined)) {
      const beside = this.#byNamespace.get(namespace);
      return (beside && this.#byName(beside).get(name)) ?? [];
    }

    const namesakes = this.#byName(this.#objects).get(name) ?? [];
    const stated = new Set([namespace, ...namesakes.map((each) => each.namespace)].filter(Boolean));
    return stated.size <= 1 ? namesakes : namesakes.filter((each) => each.namespace === namespace);
  }
}
