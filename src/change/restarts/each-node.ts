import type { Located } from "../../model/facts/source.ts";
import { Machine, NotModelled, WouldFail } from "../node/machine.ts";
import type { Simulation } from "../simulation.ts";

/** Each node's edits make a Snapshot, and can name every other node. */
const MOST_NODES = 50;

/** Makes edits on these nodes, or on all whose addresses were captured. */
export function onEachNode(
  simulation: Simulation,
  at: Located,
  nodes: readonly string[] | undefined,
  edit: (machine: Machine) => void,
): void {
  const { snapshot } = simulation;
  const named = nodes?.flatMap((name) => snapshot.host(name) ?? []);
  const hosts = (named ?? snapshot.hosts).filter((host) => {
    return host.isNode && host.facts("address").length > 0;
  });
  if (hosts.length === 0 || hosts.length > MOST_NODES) {
    simulation.cannotModel(at, `This is modelled for 1 to ${MOST_NODES} captured nodes.`, {
      nodes,
    });
    return;
  }
  for (const host of hosts) {
    try {
      edit(new Machine(simulation, host, at));
    } catch (error) {
      if (!(error instanceof NotModelled || error instanceof WouldFail)) throw error;
      const text = `The effect on ${host.name} is not known: ${error.message}.`;
      simulation.cannotModel(at, text, { nodes: [host.name] });
    }
  }
}
