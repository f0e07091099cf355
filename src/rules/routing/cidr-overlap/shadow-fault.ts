import {
  addressIn,
  cite,
  citeIf,
  deviceRole,
  type Fault,
  type FixStep,
  formatIp,
  formatNetwork,
  namesOf,
  run,
  runOn,
  type Shadow,
  sentences,
  sh,
  straysOn,
  whereOf,
} from "../../kit/index.ts";

export function shadowFault(anchor: string, first: Shadow, shadows: readonly Shadow[]): Fault {
  const { host, route, device, rule, victim } = first;
  const nodes = namesOf(shadows);
  const isVpn = deviceRole(host, device) === "vpn";
  const lost = victim.what === "node" ? formatIp(victim.value.ip) : formatNetwork(victim.value);
  const whose =
    victim.what === "node"
      ? `the address of ${victim.owner?.name}`
      : `the pods${victim.owner ? ` of ${victim.owner.name}` : ""}`;
  const probe = addressIn(route.to.length > victim.value.length ? route.to : victim.value);

  return {
    anchor,
    variant: isVpn ? "vpn" : "container-bridge",
    severity: "critical",
    confidence: "confirmed",
    title: `On ${whereOf(shadows)}, the route ${anchor} on ${device} captures traffic for ${whose}`,
    summary: sentences(
      `${host.name} routes ${anchor} to ${device}, which belongs to ${isVpn ? "a VPN" : "a container runtime"}. That overlaps ${lost}, ${whose}.`,
      route.table === "main"
        ? "It is the best match in the routing table,"
        : `Its table, ${route.table}, is consulted before the main one,`,
      `so those packets go to ${device} and are lost.`,
    ),
    nodes,
    subjects: [anchor, lost, device],
    evidence: [
      ...shadows
        .slice(0, 6)
        .map((each) => cite(each.route, `the route that wins on ${each.host.name}`)),
      ...citeIf(route.table === "main" ? undefined : rule, "leads to that table first"),
      cite(victim, whose),
    ],
    fix: {
      steps: isVpn ? runOn(nodes, narrowVpn(first, anchor)) : moveBridge(first),
      verify: {
        on: host.name,
        command: sh`ip route get ${formatIp(probe)}`,
        expect: `The route does not use ${device}.`,
      },
    },
    explains: (check) => straysOn(check, nodes),
  };
}

function narrowVpn({ route, rule, victim }: Shadow, prefix: string): FixStep[] {
  const lasting = {
    text: `Have the VPN stop routing ${prefix} on this node, or narrow that route so that it leaves out the pod and Service ranges.`,
  };
  if (route.table === "main" || !rule) return [lasting];

  const around = formatNetwork(route.to.length > 0 ? route.to : victim.value);
  const ip = typeof route.to.ip === "number" ? ["ip"] : ["ip", "-6"];
  const relief = {
    text: "Until then, let the main table's specific routes come first.",
    command: run`${ip} rule add to ${around} lookup main suppress_prefixlength 0 priority ${Math.max(rule.priority - 1, 1)}`,
  };
  return [lasting, relief];
}

function moveBridge({ host, device }: Shadow): FixStep[] {
  const text =
    device === "docker0"
      ? `On ${host.name}, set "bip" in /etc/docker/daemon.json to an address in an unused range, and restart Docker.`
      : `On ${host.name}, remove the network behind ${device} and create it again in an unused range. For Docker, set "default-address-pools" in /etc/docker/daemon.json so that later networks keep clear too.`;
  // The new range is unused, so all that counts is that the old one is gone.
  const command = [run`ip addr flush dev ${device}`];
  return [{ text, disruptive: true, effect: [{ type: "node-command", node: host.name, command }] }];
}
