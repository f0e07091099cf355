import type { Pod } from "../../model/facts/kube.ts";
import { enforcement, policyChain, selectedBy } from "../../model/policy/index.ts";
import type { Snapshot } from "../../model/snapshot/snapshot.ts";
import type { Simulation } from "../simulation.ts";
import type { Effect } from "../types.ts";
import { sameValue } from "../values.ts";

/** A plugin compiles policies and labels into rules on the nodes, which are not written anew. */
export function notePolicyRules(
  simulation: Simulation,
  before: Snapshot,
  effects: readonly Effect[],
): void {
  const after = simulation.snapshot;
  const hasPolicies = [before, after].some((each) => each.facts("network-policy").length > 0);
  if (!hasPolicies || !policyChain(before) || enforcement(before).enforced === false) return;

  for (const effect of effects) {
    const pods = podsPolicedAnew(before, after, effect);
    if (!pods) continue;
    const ips = pods.filter(({ hostNetwork }) => !hostNetwork).flatMap((pod) => pod.ips ?? []);
    const text =
      "The plugin's rules for policies on the nodes stay as captured. The policy is judged from the objects.";
    simulation.cannotModel(effect.at, text, {
      policed: ips.map(({ value }) => value),
    });
  }
}

/** Undefined for a change that policies do not look at. */
function podsPolicedAnew(
  before: Snapshot,
  after: Snapshot,
  effect: Effect,
): readonly Pod[] | undefined {
  const { before: was, after: is } = effect;
  const pods = after.facts("pod");
  const kind = (is ?? was)?.kind;
  if (kind === "network-set" || kind === "policy-tier") return pods;
  if (kind === "network-policy") {
    const old = was?.kind === kind ? pods.filter(selectedBy(before, was)) : [];
    return is?.kind === kind ? [...old, ...pods.filter(selectedBy(after, is))] : old;
  }
  if (was?.kind === "pod" && is?.kind === "pod" && !sameValue(was.labels, is.labels)) return [is];
  if (was?.kind === "namespace" && is?.kind === "namespace" && !sameValue(was.labels, is.labels))
    return pods.filter(({ namespace }) => namespace === is.name);
  return undefined;
}
