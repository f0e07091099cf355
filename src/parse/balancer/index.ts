import type { Format } from "../format.ts";

export const balancerFormats: readonly Format[] = [];
