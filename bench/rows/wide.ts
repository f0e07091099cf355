import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Bundle } from "../harness/bundles.ts";
import { analyzeSeconds, cpuSeconds, gunzipSeconds, readingSeconds } from "../harness/processes.ts";
import { type Bench, type Result, type Row, ratio, sideBySide } from "../harness/row.ts";
import { fitsWorker } from "./fit.ts";
import { WIDE } from "./shapes.ts";

export const wide: Row = {
  name: "wide",

  async *run(bench) {
    requireGoYq();
    const bundle = await bench.bundle(WIDE);
    yield* againstLoaders(bench, "Wide", bundle);

    // Pods are most of the YAML, which go-yq is slow to load, so this is the harder comparison.
    const withoutPods = await bench.bundle({ ...WIDE, without: ["pods.yaml"] });
    yield* againstLoaders(bench, "Wide without pods", withoutPods);

    yield* fitsWorker(bench, "Wide", bundle);

    // In this order nft's copy of the rules has to be stored until iptables-save's is seen.
    yield* fitsWorker(
      bench,
      "Wide, nft's file first",
      await bench.bundle({ ...WIDE, reversed: true }),
    );
  },
};

async function* againstLoaders(bench: Bench, name: string, bundle: Bundle): AsyncIterable<Result> {
  const folder = mkdtempSync(join(bench.scratch, "wide-"));
  execFileSync("tar", ["-xzf", bundle.path, "-C", folder]);
  const rules = join(folder, "nodes/node-001/iptables-save.txt");
  const documents = readdirSync(join(folder, "cluster")).map((file) =>
    join(folder, "cluster", file),
  );
  const inNamespace = ["unshare", "--map-root-user", "--net"];

  const { ours, reading, iptables, yq, gunzip } = await sideBySide(bench.runs, {
    ours: () => analyzeSeconds(bench, bundle),
    reading: () => readingSeconds(bench, bundle),
    iptables: () => cpuSeconds(...inNamespace, "iptables-legacy-restore", "--test", rules),
    yq: () => cpuSeconds("yq", ".items | length", ...documents),
    gunzip: () => gunzipSeconds(bundle),
  });
  yield ratio(`${name}: CPU against iptables-restore + yq`, ours, iptables + yq, 0.4);
  yield ratio(`${name}: reading alone, against the same`, reading, iptables + yq);
  yield ratio(`${name}: CPU against gzip`, ours, gunzip);
}

/** Another program has the same name. */
function requireGoYq(): void {
  const { stdout } = spawnSync("yq", ["--version"], { encoding: "utf8" });
  if (!stdout?.includes("mikefarah")) throw new Error("Put go-yq (conda-forge) on the PATH as yq.");
}
