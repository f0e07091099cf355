import type { Format } from "../format.ts";

export const configFormats: readonly Format[] = [];
