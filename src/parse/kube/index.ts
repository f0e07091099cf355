import type { Format } from "../format.ts";
import { describeFormat } from "./describe.ts";
import { jsonFormat, yamlFormat } from "./document-formats.ts";
import { jsonPathFormat } from "./jsonpath.ts";
import { patchFormat } from "./patch.ts";
import { tableFormat } from "./table.ts";

export const kubeFormats: readonly Format[] = [
  tableFormat,
  describeFormat,
  jsonFormat,
  yamlFormat,
  jsonPathFormat,
  patchFormat,
];
