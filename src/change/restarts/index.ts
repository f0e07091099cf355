// Steps of fixes that no command describes, modelled by their effect.
import type { Edit } from "../../model/snapshot/edits.ts";
import { follow } from "../follow/index.ts";
import { NotModelled } from "../node/machine.ts";
import { restartProxy } from "../proxy/index.ts";
import { clearOtherModes } from "../proxy/leftovers.ts";
import type { Simulation } from "../simulation.ts";
import { edited } from "../sources.ts";
import type { ChangeOf } from "../types.ts";
import { onEachNode } from "./each-node.ts";
import { restartFlannel } from "./flannel.ts";
import { recreatePods } from "./pods.ts";

export function restartPlugin(simulation: Simulation, change: ChangeOf<"restart-plugin">): void {
  const { plugin, at, nodes } = change;
  if (plugin === "flannel") restartFlannel(simulation, change);
  else
    simulation.cannotModel(at, `What ${plugin} does on the nodes as it starts is not modelled.`, {
      nodes,
    });
}

export function replaceNodePods(simulation: Simulation, change: ChangeOf<"recreate-pods">): void {
  onEachNode(simulation, change.at, change.nodes, recreatePods);
}

/** kube-proxy starts on a kernel that holds nothing of any of its modes. */
export function clearProxy(simulation: Simulation, { at, nodes }: ChangeOf<"clear-proxy">): void {
  const cleared: string[] = [];
  onEachNode(simulation, at, nodes, (machine) => {
    if (!simulation.snapshot.listing("services"))
      throw new NotModelled("kube-proxy's new rules need a list of all Services");
    for (const mode of ["nftables", "iptables"] as const) {
      const { removed, put } = clearOtherModes(machine.host, mode, machine.at);
      machine.replace(removed, put);
    }
    cleared.push(machine.host.name);
  });
  if (cleared.length === 0) return;
  simulation.assume("Apart from kube-proxy's rules, a rebooted node comes back as it was.");
  restartProxy(simulation, at, cleared);
}

/** A balancer drops its sessions to dead apiservers, so every kube-proxy catches up. */
export function closeSessions(simulation: Simulation, change: ChangeOf<"close-sessions">): void {
  const { snapshot } = simulation;
  const edits = change.sockets.flatMap((fact): Edit[] => {
    const host = snapshot.hostOf(fact)?.name;
    return host ? [{ action: "remove", fact, host }] : [];
  });
  const balancers = change.balancers.map((balancer): Edit => {
    const servers = balancer.servers.map((each) => ({ ...each, closesSessionsWhenDown: true }));
    const host = snapshot.hostOf(balancer)?.name;
    return { action: "put", fact: edited(balancer, { servers }), host };
  });
  simulation.edit([...edits, ...balancers]);
  const ready = snapshot.hosts.filter(({ node }) => node?.ready?.value !== false);
  restartProxy(
    simulation,
    change.at,
    ready.map(({ name }) => name),
  );
}

/** Services give up external addresses, whoever gave them. */
export function withdraw(simulation: Simulation, change: ChangeOf<"withdraw-addresses">): void {
  const { at, services, ips } = change;
  const stays = ({ value }: { value: unknown }) => !ips.some((ip) => ip === value);
  const effects = services.flatMap(({ namespace, name }) => {
    const before = simulation.snapshot.service(namespace, name);
    if (!before) return [];
    const [ingress, externalIps] = [
      before.ingress?.filter(stays),
      before.externalIps?.filter(stays),
    ];
    return [{ at, before, after: edited(before, { ingress, externalIps }) }];
  });
  simulation.assume("The Service's new address, which is yours to choose, is not traced.");
  follow(simulation, effects);
}
