import { useLayoutEffect, useState } from "hono/jsx/dom";

/** A value that lives outside the components, which render again when it changes. */
export class Store<Value> {
  readonly listeners = new Set<() => void>();
  value: Value;

  constructor(initial: Value) {
    this.value = initial;
  }

  set(value: Value): void {
    this.value = value;
    for (const listener of [...this.listeners]) listener();
  }
}

export function useStore<Value>(store: Store<Value>): Value {
  const [, setChanges] = useState(0);

  useLayoutEffect(() => {
    const listener = (): void => setChanges((changes) => changes + 1);
    store.listeners.add(listener);
    return () => store.listeners.delete(listener);
  }, [store]);

  return store.value;
}
