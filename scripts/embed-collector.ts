// Writes src/collect/script.ts from collect.sh. Run it after changing the script:
//   npx tsx scripts/embed-collector.ts

import { readFileSync, writeFileSync } from "node:fs";

const folder = new URL("../src/collect/", import.meta.url);
const script = readFileSync(new URL("collect.sh", folder), "utf8");

writeFileSync(
  new URL("script.ts", folder),
  `// Generated from collect.sh by scripts/embed-collector.ts, since a Worker has no files to read.

// biome-ignore-all format: generated
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: shell syntax
export const COLLECT_SCRIPT: string = ${JSON.stringify(script)};
`,
);
