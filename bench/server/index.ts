import type { Row } from "../harness/row.ts";
import { load } from "./load.ts";
import { secondTrace } from "./second-trace.ts";
import { stored } from "./stored.ts";
import { upload } from "./upload.ts";

export const serverRows: readonly Row[] = [upload, load, stored, secondTrace];
