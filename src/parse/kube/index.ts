import type { Format } from "../format.ts";

export const kubeFormats: readonly Format[] = [];
