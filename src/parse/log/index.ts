import type { Format } from "../format.ts";

export const logFormats: readonly Format[] = [];
