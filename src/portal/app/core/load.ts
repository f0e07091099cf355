import { useLayoutEffect, useState } from "hono/jsx/dom";
import { get, revision } from "./api.ts";
import { useStore } from "./store.ts";

export interface Loaded<Data> {
  readonly data?: Data;
  readonly error?: Error;
}

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}

/** Loads again when the key changes. After a change on the server, the old data stays meanwhile. */
export function useLoad<Data>(
  key: string,
  load: (key: string) => Promise<Data> = get,
): Loaded<Data> {
  const [state, setState] = useState<Loaded<Data> & { key?: string }>({});
  const changes = useStore(revision);

  useLayoutEffect(() => {
    let isWanted = true;
    load(key).then(
      (data) => isWanted && setState({ key, data }),
      (error) => isWanted && setState({ key, error: asError(error) }),
    );
    return () => {
      isWanted = false;
    };
  }, [key, changes]);

  return state.key === key ? state : {};
}

export interface Action {
  readonly busy: boolean;
  readonly error?: Error;
  run(work: () => Promise<unknown>): Promise<void>;
}

/** Something that the user starts, which can take a while and can fail. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ busy: false });

  async function run(work: () => Promise<unknown>): Promise<void> {
    if (state.busy) return;
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: asError(error) });
    }
  }
  return { ...state, run };
}
