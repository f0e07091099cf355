import type { Format } from "../format.ts";
import { logFormat } from "./log-format.ts";

export { proseFormat } from "./prose-format.ts";

export const logFormats: readonly Format[] = [logFormat];
