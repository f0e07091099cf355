// Workers cannot compile WebAssembly as they run, so this is the xz-decompress package's decoder
// as a file. A test keeps the two equal.
// @ts-expect-error: wrangler turns the file into a WebAssembly.Module
import decoder from "./xz-decoder.wasm";

export async function createXzDecoder(): Promise<WebAssembly.Instance> {
  return new WebAssembly.Instance(decoder);
}
