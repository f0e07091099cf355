import { PROXY_MODES } from "../generate/cluster.ts";
import { analyzeSeconds, gunzipSeconds } from "../harness/processes.ts";
import { type Row, ratio, sideBySide } from "../harness/row.ts";
import { fitsWorker } from "./fit.ts";
import { MANY } from "./shapes.ts";

export const many: Row = {
  name: "many",

  async *run(bench) {
    for (const mode of PROXY_MODES) {
      const bundle = await bench.bundle({ ...MANY, mode });
      const { ours, gunzip } = await sideBySide(bench.runs, {
        ours: () => analyzeSeconds(bench, bundle),
        gunzip: () => gunzipSeconds(bundle),
      });

      yield ratio(`Many, ${mode}: CPU against gzip`, ours, gunzip);
      yield* fitsWorker(bench, `Many, ${mode}`, bundle);
    }
  },
};
