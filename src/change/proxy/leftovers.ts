import type { Fact } from "../../model/facts/fact.ts";
import type { Located } from "../../model/facts/source.ts";
import type { Mechanism } from "../../model/programmed/types.ts";
import type { Host } from "../../model/snapshot/snapshot.ts";
import { bindingsOf, IPVS_DEVICE } from "./ipvs.ts";
import type { KernelEdits } from "./plan.ts";
import { withoutChains } from "./shared-rules.ts";

/** The kubelet's and kube-router's chains begin alike. */
const PROXY_CHAIN = /^KUBE-(?!FIREWALL$|KUBELET-|ROUTER-|POD-FW-|NWPLCY-)/;

/**
 * What kube-proxy clears as it starts in a mode. The iptables and IPVS modes share chains, so
 * neither clears the other's work: kube-ipvs0 and its virtual servers outlive a change to iptables.
 */
export function clearOtherModes(host: Host, mode: Mechanism, at: Located): KernelEdits {
  const tables = host.facts("firewall-table");
  if (mode !== "nftables")
    return { removed: tables.filter(({ name }) => name === "kube-proxy"), put: [] };

  const device = host.link(IPVS_DEVICE);
  const ofIpvs: Fact[] = [
    ...(device ? [device, ...host.facts("virtual-server")] : []),
    ...bindingsOf({ host }, () => true),
    ...host.facts("ipset").filter(({ name }) => /^KUBE-(?!SRC-|DST-)/.test(name)),
  ];
  const isProxys = (name: string) => PROXY_CHAIN.test(name);
  const written = tables.filter((table) => {
    return table.backend !== "nftables" && [...table.chains()].some(({ name }) => isProxys(name));
  });
  return { removed: ofIpvs, put: written.map((table) => withoutChains(table, at, isProxys)) };
}
