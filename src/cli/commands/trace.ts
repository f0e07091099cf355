import { traceCapture } from "../../analysis/index.ts";
import type { QuotedTrace } from "../../analysis/report.ts";
import { renderTraceText } from "../../report/text/trace.ts";
import type { TraceRequest } from "../../trace/types.ts";
import { type BatchFlags, runBatch } from "../batch.ts";
import { manifestPaths, withChanged } from "../changes.ts";
import { openOutput, show } from "../output.ts";

export interface TraceFlags extends Partial<TraceRequest>, BatchFlags {
  readonly state?: number;
  readonly batch?: string;
}

export async function run(paths: readonly string[], flags: TraceFlags): Promise<void> {
  const { from, via, proto, to, batch } = flags;
  if (batch !== undefined) {
    return runBatch(paths, batch, flags, {
      open: (loaded) => (requests) => traceCapture(loaded, requests, flags.state),
      unanswered,
    });
  }
  if (from === undefined || to === undefined) {
    throw new Error(
      "Say what to trace: --from and --to, or --batch.\n" +
        "For example: --from pod:default/web-0 --to svc:kube-system/kube-dns:53 --proto udp",
    );
  }

  const output = await openOutput(flags, [...paths, ...manifestPaths(flags)]);
  const traces = await withChanged(paths, flags, (loaded) =>
    traceCapture(loaded, [{ from, via, proto, to }], flags.state),
  );
  for (const trace of traces) await show(output, trace, renderTraceText);
}

function unanswered(request: TraceRequest, reason: string): QuotedTrace {
  const empty = { backends: [], sources: [], sticky: false, paths: [], assumptions: [] };
  return { request, outcome: "unknown", reason, ...empty };
}
