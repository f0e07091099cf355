import { type Located, type Stated, stated } from "../../../model/facts/source.ts";
import { networkPlugin } from "../../../model/platform/plugin-of.ts";
import { derived, type Host, type Snapshot } from "../../../model/snapshot/snapshot.ts";
import { familyOf } from "../../../net/ip.ts";
import { contains, overlaps, type Prefix } from "../../../net/prefix.ts";
import { originOf } from "./hosts.ts";
import { currentMessages } from "./messages.ts";
import { assignedRanges, bridgeSubnets, podAddressesOn, podBridge } from "./pod-network.ts";
import { runtimeNetworks } from "./runtime-network.ts";

export interface StaleBridge {
  readonly host?: Host;
  readonly device: string;
  readonly held?: Stated<Prefix>;
  readonly wanted: Stated<Prefix>;
  /** The plugin's refusal to start a pod. */
  readonly error?: Located;
}

export const staleBridges = derived((snapshot: Snapshot): readonly StaleBridge[] => {
  const logged = currentMessages(snapshot, "cni-bridge-address-differs").flatMap(
    (error): StaleBridge[] => {
      const { prefix, device = "cni0" } = error;
      if (!prefix) return [];
      const owner = snapshot.hosts.find((host) =>
        assignedRanges(snapshot, host).some(({ value }) => overlaps(value, prefix)),
      );
      const withBridge = snapshot.hosts.filter(podBridge);
      const host =
        owner ?? originOf(snapshot, error) ?? (withBridge.length === 1 ? withBridge[0] : undefined);

      const held = (host ? bridgeSubnets(host) : []).filter(
        ({ value }) => familyOf(value.ip) === familyOf(prefix.ip),
      );
      const isRepaired = held.some(
        ({ value }) => value.ip === prefix.ip && value.length === prefix.length,
      );
      return isRepaired
        ? []
        : [{ host, device, held: held[0], wanted: stated(error, prefix), error }];
    },
  );
  return [...logged, ...snapshot.hosts.flatMap((host) => staleOn(snapshot, host))];
});

function staleOn(snapshot: Snapshot, host: Host): StaleBridge[] {
  const device = podBridge(host)?.value;
  const assigned = assignedRanges(snapshot, host);
  const configured = host.facts("cni-config").flatMap(({ subnets }) => subnets ?? []);
  if (!device || device === "weave") return [];

  return assigned.flatMap((wanted) => {
    const subnets = bridgeSubnets(host).filter(
      ({ value }) => familyOf(value.ip) === familyOf(wanted.value.ip),
    );
    const fitting = [...assigned, ...configured]
      .map(({ value }) => value)
      .concat(runtimeNetworks(snapshot).map(({ range }) => range));
    const [held] = subnets;
    if (!held || subnets.some(({ value }) => fitting.some((range) => contains(range, value.ip))))
      return [];

    // A plain bridge plugin has a range of its own, and need not heed the podCIDR.
    const servesPods = podAddressesOn(snapshot, host).some(({ value }) =>
      contains(held.value, value),
    );
    return servesPods && !networkPlugin(snapshot) ? [] : [{ host, device, held, wanted }];
  });
}
