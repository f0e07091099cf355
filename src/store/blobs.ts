export interface ByteRange {
  readonly start: number;
  /** Exclusive, and greater than `start`. */
  readonly end: number;
}

/** Keys are made by deadhop and written once. */
export interface BlobStore {
  /** Durable when it resolves. An error of `bytes` itself comes through unchanged. */
  put(key: string, bytes: AsyncIterable<Uint8Array>): Promise<void>;
  get(key: string, range: ByteRange): AsyncIterable<Uint8Array>;
  /** Also removes what an interrupted `put` left. A missing key is no error. */
  delete(key: string): Promise<void>;
}

export class StorageError extends Error {
  override readonly name = "StorageError";
}

/** Tells the store's own failures, which become StorageErrors, from those of what is being stored. */
export function withStorageErrors(label: string, store: BlobStore): BlobStore {
  function failure(cause: unknown): StorageError {
    const code = cause instanceof Error && ("code" in cause ? cause.code : cause.name);
    return new StorageError(`${label} failed (${code || "no reason given"})`, { cause });
  }

  return {
    async put(key, bytes) {
      let sourceError: unknown;
      const watched = catching(bytes, (error) => (sourceError = error));
      await store.put(key, watched).catch((error: unknown) => {
        throw sourceError ?? failure(error);
      });
    },
    get: (key, range) => catching(store.get(key, range), failure),
    delete: (key) =>
      store.delete(key).catch((error: unknown) => {
        throw failure(error);
      }),
  };
}

/** Replaces the errors that come from `items`, and not those that its consumer throws into it. */
export function catching<T>(
  items: AsyncIterable<T>,
  replace: (error: unknown) => unknown,
): AsyncIterable<T> {
  return {
    [Symbol.asyncIterator]() {
      const iterator = items[Symbol.asyncIterator]();
      return {
        next: () => iterator.next().catch((error: unknown) => Promise.reject(replace(error))),
        return: async () => (await iterator.return?.()) ?? { done: true, value: undefined },
      };
    },
  };
}
