import { writeFile } from "node:fs/promises";
import { describeApi } from "../src/api/openapi.ts";
import { allOperations } from "../src/api/routes/index.ts";

await writeFile(new URL("../openapi.yaml", import.meta.url), describeApi(allOperations()));
