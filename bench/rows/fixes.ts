import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { timed } from "../harness/processes.ts";
import { type Result, type Row, ratio } from "../harness/row.ts";

const LAB = join(process.env.DEADHOP_SHARED ?? "../shared", "cases/lab");
const PROOF = join(import.meta.dirname, "../../node_modules/.cache/deadhop-bench/proof.mjs");
const TARGET = 1.3;

interface Cost {
  readonly whole: number;
  readonly proof: number;
}

function measure(mode: "cold" | "warm", ...folders: string[]): Cost[] {
  return JSON.parse(
    execFileSync(process.execPath, [PROOF, mode, ...folders], { encoding: "utf8" }),
  );
}

function withAndWithout(what: string, costs: readonly Cost[]): Result {
  const tried = costs.filter(({ proof }) => proof > 0);
  const total = (part: keyof Cost) => tried.reduce((sum, cost) => sum + cost[part], 0);
  const title = `The lab's faulty captures, ${what}: CPU, against trying no fix`;
  return ratio(title, total("whole"), total("whole") - total("proof"), TARGET);
}

export const fixes: Row = {
  name: "fixes",

  async *run({ cli }) {
    if (!existsSync(LAB)) return;
    buildSync({
      entryPoints: [join(import.meta.dirname, "../harness/proof.ts")],
      outfile: PROOF,
      bundle: true,
      format: "esm",
      platform: "node",
      packages: "external",
    });
    const folders = readdirSync(LAB)
      .map((name) => join(LAB, name, "input"))
      .filter(existsSync);
    const commands = folders.flatMap((folder) => {
      const whole = timed([process.execPath, cli, "analyze", folder], "/dev/null", 1);
      return measure("cold", folder).map(({ proof }) => ({ whole, proof }));
    });
    yield withAndWithout("a command for each", commands);
    yield withAndWithout("all in one process", measure("warm", ...folders));
  },
};
