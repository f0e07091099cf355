import { detach, type ParseContext } from "../format.ts";

/** Nodes hold nearly the same names, routes and virtual servers, so equal values are kept once. */
export class Pool<T> {
  readonly #values = new Map<string, T>();

  share(key: string, value: T): T {
    const known = this.#values.get(key);
    if (known !== undefined) return known;
    this.#values.set(detach(key), value);
    return value;
  }
}

export interface Intern {
  (text: string): string;
  (text: string | undefined): string | undefined;
}

function createIntern(): Intern {
  const texts = new Map<string, string>();

  function intern(text: string): string;
  function intern(text: string | undefined): string | undefined;
  function intern(text: string | undefined): string | undefined {
    if (text === undefined) return undefined;
    const known = texts.get(text);
    if (known !== undefined) return known;
    const copy = detach(text);
    texts.set(copy, copy);
    return copy;
  }
  return intern;
}

export function internOf(context: ParseContext): Intern {
  return context.shared(createIntern);
}
