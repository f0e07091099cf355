import { analyze } from "../../analysis/index.ts";
import { openPaths } from "../../runtime/files.ts";

export async function runAnalyze(paths: readonly string[], _options: unknown): Promise<void> {
  const { inputs, spool, close } = await openPaths(paths);
  try {
    const report = await analyze(inputs, { spool });
    process.stdout.write(`${JSON.stringify(report, null, 2)}\n`);
  } finally {
    await close();
  }
}
