import { join } from "node:path";
import { type Bundle, checkFindings } from "../harness/bundles.ts";
import { analyzeSeconds, cpuSeconds } from "../harness/processes.ts";
import { type Row, ratio, sideBySide } from "../harness/row.ts";

const path = join(import.meta.dirname, "paste.md");
const PASTE: Bundle = {
  path,
  check: (report) =>
    checkFindings(path, [{ rule: "ipvs-node-ip-captured", node: "worker-2" }], report),
};

/** Such short runs vary more, and cost little. */
const MORE_RUNS = 7;

export const startUp: Row = {
  name: "start-up",

  async *run(bench) {
    const { ours, bare } = await sideBySide(bench.runs * MORE_RUNS, {
      ours: () => analyzeSeconds(bench, PASTE),
      bare: () => cpuSeconds(process.execPath, "-e", "0"),
    });
    yield ratio("Small paste: CPU against node -e 0", ours, bare, 4);
  },
};
