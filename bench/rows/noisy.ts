import { analyzeMemory, analyzeSeconds, gunzipSeconds } from "../harness/processes.ts";
import { type Row, ratio, sideBySide } from "../harness/row.ts";
import { SMALL } from "./shapes.ts";

const MIXES = [
  { name: "Noisy", noise: { bytes: 1e9, syslogShare: 0.2 } },
  { name: "Noisy, 300 MB of syslog alone", noise: { bytes: 3e8, syslogShare: 1 } },
];

export const noisy: Row = {
  name: "noisy",

  async *run(bench) {
    const quiet = await bench.bundle(SMALL);

    for (const { name, noise } of MIXES) {
      const bundle = await bench.bundle({ ...SMALL, noise });
      const { ours, gunzip, withLogs, without } = await sideBySide(bench.runs, {
        ours: () => analyzeSeconds(bench, bundle),
        gunzip: () => gunzipSeconds(bundle),
        withLogs: () => analyzeMemory(bench, bundle).resident,
        without: () => analyzeMemory(bench, quiet).resident,
      });

      yield ratio(`${name}: CPU against gzip`, ours, gunzip, 3);
      yield {
        what: `${name}: resident memory added`,
        measured: `${withLogs.toFixed(0)} MB - ${without.toFixed(0)} MB`,
        figure: withLogs - without,
        unit: "MB",
        target: 30,
      };
    }
  },
};
