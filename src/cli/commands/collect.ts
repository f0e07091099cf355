import { createWriteStream } from "node:fs";
import { COLLECT_SCRIPT } from "../../collect/script.js";
import { clusterRole, troubleshootSpec } from "../../collect/specs.ts";
import { cannot } from "../failure.ts";
import { type InputOptions, withInputs } from "../inputs.ts";
import { type OutputOptions, openOutput } from "../output.ts";

const TEXTS = { script: () => COLLECT_SCRIPT, role: clusterRole, troubleshoot: troubleshootSpec };

interface CollectFlags extends InputOptions, OutputOptions {
  readonly print?: keyof typeof TEXTS;
}

export async function run(flags: CollectFlags): Promise<void> {
  const output = await openOutput(flags);
  if (flags.live) await saveBundle(flags);
  else await output.write(TEXTS[flags.print ?? "script"]());
}

async function saveBundle(flags: CollectFlags): Promise<void> {
  const { writeArchive } = await import("../upload/pack.ts");
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  const { output = `deadhop-cluster-${time}.tar.gz` } = flags;

  await withInputs([], flags, async ({ inputs, progress }) => {
    if (output === "-") return writeArchive(inputs, process.stdout);
    await writeArchive(inputs, createWriteStream(output, { mode: 0o600 })).catch(
      cannot(`write ${output}`),
    );
    progress.note(`Wrote ${output}. Its cluster/manifest.txt lists what was and was not captured.`);
  });
}
