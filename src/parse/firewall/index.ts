import type { Format } from "../format.ts";

export const firewallFormats: readonly Format[] = [];
