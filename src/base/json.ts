/** The type of JSON that is only read. */
export type ReadonlyJson<Value> = { readonly [Key in keyof Value]: ReadonlyJson<Value[Key]> };

/** Undefined if the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
