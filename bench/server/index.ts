import type { Row } from "../harness/row.ts";

export const serverRows: readonly Row[] = [];
