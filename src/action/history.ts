import { info, setOutput, warning } from "@actions/core";
import type { Report } from "../analysis/report.ts";
import { explain } from "../cli/failure.ts";
import type { Opened } from "../cli/inputs.ts";
import { uploadBundle } from "../cli/upload/client.ts";
import { pack } from "../cli/upload/pack.ts";
import { printable } from "../report/printable.ts";
import type { StoredReport } from "../report/stored.ts";
import type { Settings } from "./settings.ts";

/**
 * Uploads, if there is a server, and adds "seen before". Only counts are taken from the answer,
 * so no other cluster's name or note can reach a public page. An outage costs only those counts.
 */
export async function addHistory(
  report: Report,
  opened: Opened,
  { server, customer, cluster, symptom, mutes, paths }: Settings,
): Promise<StoredReport> {
  if (!server) return report;

  const progress = {
    ...opened.progress,
    note: (text: string) => info(`deadhop: ${printable(text)}`),
  };
  try {
    const body = await pack({ ...opened, progress }, "capture");
    const details = { name: body.name, customer, cluster, symptom, mutes };
    const stored = await uploadBundle(server, body, details, progress);
    setOutput("portal-url", stored.url);

    const findings = report.findings.map((finding) => {
      const seen = stored.findings.find(({ fingerprint }) => fingerprint === finding.fingerprint);
      // A thread is uploaded again as it grows, which is no return of its fault.
      const times = paths.length > 0 ? Number(seen?.seenBefore?.times ?? 0) : 0;
      const otherClusters = Number(seen?.seenBefore?.otherClusters ?? 0);
      return { ...finding, seenBefore: { times, otherClusters } };
    });
    return { ...report, findings };
  } catch (error) {
    warning(`The upload failed, so the report lacks "seen before". ${explain(error)}`);
    return report;
  }
}
