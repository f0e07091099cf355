import { basename, resolve } from "node:path";
import { builtInRules } from "../../rules/index.ts";
import { withInputs } from "../inputs.ts";
import { readMutes, warnOfUnmatched } from "../mutes.ts";
import { openOutput } from "../output.ts";
import { presentReport } from "../present.ts";
import { createProgress } from "../progress.ts";
import { parseServer, uploadBundle } from "../upload/client.ts";
import { pack } from "../upload/pack.ts";
import type { AnalyzeFlags } from "./analyze.ts";

interface UploadFlags extends AnalyzeFlags {
  readonly server?: string;
  readonly customer?: string;
  /** True when it stands for the live cluster. */
  readonly cluster?: string | true;
  readonly clusterName?: string;
  readonly ticket?: string;
  readonly name?: string;
  readonly retries: number;
  /** Seconds. */
  readonly timeout: number;
}

export async function run(paths: readonly string[], flags: UploadFlags): Promise<void> {
  if (!flags.server) throw new Error("Say where to upload: --server URL, or DEADHOP_SERVER.");

  const { customer, ticket, symptom, capturedAt, retries, timeout } = flags;
  const cluster = flags.clusterName ?? (flags.cluster === true ? undefined : flags.cluster);
  const url = parseServer(flags.server);
  const server = { url, token: process.env.DEADHOP_TOKEN, retries, timeoutSeconds: timeout };
  const mutes = await readMutes(flags);
  const output = await openOutput(flags, paths);

  const report = await withInputs(paths, flags, async (opened) => {
    const body = await pack(opened, basename(resolve(paths[0] ?? "cluster")));
    const name = flags.name ?? body.name;
    const details = { customer, cluster, ticket, symptom, capturedAt, name, mutes };
    return uploadBundle(server, body, details, opened.progress);
  });

  await presentReport(report, paths, output, flags.failOn, builtInRules);
  warnOfUnmatched(mutes, report.findings);

  // The text report ends with the link. The other formats are for tickets and programs.
  const linkIsShown = output.format === "text" && !flags.output;
  if (!linkIsShown) createProgress().note(`Portal: ${report.url}`);
}
