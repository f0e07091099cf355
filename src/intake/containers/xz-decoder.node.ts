import xz from "xz-decompress";

interface Loader {
  _getModuleInstance(): Promise<void>;
  _moduleInstance: WebAssembly.Instance;
}

/** The package's stream class serves one stream at a time, which a nested archive would deadlock. */
export async function createXzDecoder(): Promise<WebAssembly.Instance> {
  const loader = xz.XzReadableStream as unknown as Loader;
  await loader._getModuleInstance();
  return loader._moduleInstance;
}
