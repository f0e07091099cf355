import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { analyzeCost, type Cost, tryCost } from "../harness/processes.ts";
import { median, type Result, type Row, ratio, worstOf } from "../harness/row.ts";
import { WIDE } from "./shapes.ts";

const TARGET = 1.3;

const MANIFESTS = {
  Service: `apiVersion: v1
kind: Service
metadata: {name: tried, namespace: tenant-00}
spec: {type: NodePort, selector: {app: tried}, ports: [{port: 80}]}
`,
  policy: `apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: tried, namespace: tenant-00}
spec: {podSelector: {}, policyTypes: [Ingress]}
`,
};

function medians(costs: readonly Cost[]): Pick<Cost, "seconds" | "resident"> {
  return {
    seconds: median(costs.map(({ seconds }) => seconds)),
    resident: median(costs.map(({ resident }) => resident)),
  };
}

export const trial: Row = {
  name: "try",

  async *run(bench) {
    const bundle = await bench.bundle(WIDE);
    const cpu: Result[] = [];
    const memory: Result[] = [];
    for (const [what, text] of Object.entries(MANIFESTS)) {
      const manifest = join(bench.scratch, "tried.yaml");
      writeFileSync(manifest, text);
      // In turns, so that a machine which speeds up or slows down does so for both.
      const turns = Array.from({ length: bench.runs }, () => ({
        analysed: analyzeCost(bench, bundle),
        tried: tryCost(bench, bundle, manifest),
      }));
      const analysed = medians(turns.map((turn) => turn.analysed));
      const tried = medians(turns.map((turn) => turn.tried));
      cpu.push(ratio(what, tried.seconds, analysed.seconds, TARGET));
      memory.push({
        what,
        measured: `${tried.resident.toFixed(0)} MB / ${analysed.resident.toFixed(0)} MB`,
        figure: tried.resident / analysed.resident,
        unit: "x",
        target: TARGET,
      });
    }
    yield worstOf("Trying a manifest on Wide: CPU against its analysis", cpu);
    yield worstOf("Trying a manifest on Wide: memory against its analysis", memory);
  },
};
