import { administration, type FixStep, type Snapshot, sh, stopContainer } from "../../kit/index.ts";

const WHY = "a reload keeps the old sessions. Every client reconnects and catches up.";

/** One step for each way in which the balancer on this machine may run. */
export function restartsOf(snapshot: Snapshot, software: string, machine: string): FixStep[] {
  const asService: FixStep = {
    text: `Restart ${software}, on one machine at a time; ${WHY}`,
    command: sh`systemctl restart ${software}`,
    disruptive: true,
  };
  const { balancerPods, title } = administration(snapshot);
  const pod = balancerPods[software];
  const host = snapshot.host(machine);
  if (!pod || (host?.named && !host.isNode && snapshot.listing("nodes"))) return [asService];

  const asPod: FixStep = {
    text: `${title} runs ${software} as a static pod, and rewrites its file at the next run. On one node at a time, stop its container, which the kubelet starts again; ${WHY}`,
    command: stopContainer(pod),
    disruptive: true,
  };
  // haproxy is also the usual balancer in front of a cluster, where it is a service.
  const isPod =
    software !== "haproxy" || snapshot.facts("pod").some(({ name }) => name.startsWith(`${pod}-`));
  return isPod ? [asPod] : [asService, asPod];
}
