import { analyzeMemory, analyzeSeconds, gunzipSeconds, type Memory } from "../harness/processes.ts";
import { median, type Row, ratio, sideBySide } from "../harness/row.ts";
import { SMALL } from "./shapes.ts";

const MIXES = [
  { name: "Noisy", noise: { bytes: 1e9, syslogShare: 0.2 } },
  { name: "Noisy, 300 MB of syslog alone", noise: { bytes: 3e8, syslogShare: 1 } },
];

const MEMORIES = [
  ["heapAndBuffers", "heap and buffers"],
  ["resident", "resident memory"],
] as const;

export const noisy: Row = {
  name: "noisy",

  async *run(bench) {
    const quiet = await bench.bundle(SMALL);
    const without = Array.from({ length: bench.runs }, () => analyzeMemory(bench, quiet));

    for (const { name, noise } of MIXES) {
      const bundle = await bench.bundle({ ...SMALL, noise });
      const { ours, gunzip } = await sideBySide(bench.runs, {
        ours: () => analyzeSeconds(bench, bundle),
        gunzip: () => gunzipSeconds(bundle),
      });
      yield ratio(`${name}: CPU against gzip`, ours, gunzip, 3);

      const withLogs = Array.from({ length: bench.runs }, () => analyzeMemory(bench, bundle));
      for (const [key, kind] of MEMORIES) {
        const peak = (runs: readonly Memory[]): number => median(runs.map((run) => run[key]));
        yield {
          what: `${name}: ${kind} added`,
          measured: `${peak(withLogs).toFixed(0)} MB - ${peak(without).toFixed(0)} MB`,
          figure: peak(withLogs) - peak(without),
          unit: "MB",
          target: 30,
        };
      }
    }
  },
};
