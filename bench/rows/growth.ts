import { PROXY_MODES } from "../generate/cluster.ts";
import { analyzeSeconds } from "../harness/processes.ts";
import { type Row, ratio, sideBySide } from "../harness/row.ts";
import { MANY, WIDE } from "./shapes.ts";

const STEPS = [
  { name: "1,000 to 10,000 Services", from: { ...WIDE, services: 1000 }, to: WIDE },
  { name: "5 to 50 nodes", from: { ...MANY, nodes: 5 }, to: MANY },
];

export const growth: Row = {
  name: "growth",

  async *run(bench) {
    for (const { name, from, to } of STEPS) {
      for (const mode of PROXY_MODES) {
        const small = await bench.bundle({ ...from, mode });
        const large = await bench.bundle({ ...to, mode });
        const { before, after } = await sideBySide(bench.runs, {
          before: () => analyzeSeconds(bench, small),
          after: () => analyzeSeconds(bench, large),
        });
        yield ratio(`Growth, ${mode}: ${name}`, after, before, 12);
      }
    }
  },
};
