import type { Fact } from "../../model/facts/fact.ts";
import type { Workload } from "../../model/facts/kube.ts";
import { syncServices } from "../proxy/index.ts";
import type { Simulation } from "../simulation.ts";
import type { Effect } from "../types.ts";
import { followEndpoints } from "./endpoints.ts";
import { outdatedBy } from "./outdated.ts";
import { followWorkload } from "./pods.ts";
import { notePolicyRules } from "./policies.ts";

function asWorkload(fact: Fact | undefined): Workload | undefined {
  return fact?.kind === "workload" ? fact : undefined;
}

/** Records changed objects, and follows them to pods, endpoints and the nodes' kernels. */
export function follow(simulation: Simulation, asked: readonly Effect[]): void {
  if (asked.length === 0) return;
  const before = simulation.snapshot;
  const ofPods = asked.flatMap((effect) => {
    return followWorkload(
      simulation,
      effect.at,
      asWorkload(effect.before),
      asWorkload(effect.after),
    );
  });
  simulation.record([...asked, ...ofPods]);

  const ofEndpoints = followEndpoints(simulation, before, [...asked, ...ofPods]);
  simulation.record(ofEndpoints);

  const all = [...asked, ...ofPods, ...ofEndpoints];
  simulation.edit(outdatedBy(before, simulation.snapshot, all));
  syncServices(simulation, before, all);
  notePolicyRules(simulation, before, [...asked, ...ofPods]);
  for (const { at, before: pool } of asked) {
    if (pool?.kind !== "address-pool") continue;
    const text =
      "The addresses given out from this pool, and the nodes' rules for them, stay as captured.";
    simulation.cannotModel(at, text, pool.owner === "calico" ? {} : undefined);
  }
}
