import type { ParseContext } from "../format.ts";
import { readFlags } from "./flags.ts";
import { type ConfigOrigin, emitConfig, type Placed, type Settings } from "./settings.ts";

/** The variables that `kube-vip manifest` writes for its flags. */
const VARIABLES = new Map([
  ["address", "address"],
  ["vip", "address"],
  ["interface", "vip_interface"],
  ["port", "port"],
  ["arp", "vip_arp"],
  ["bgp", "bgp_enable"],
  ["controlplane", "cp_enable"],
  ["services", "svc_enable"],
  ["enableLoadBalancer", "lb_enable"],
  ["lbPort", "lb_port"],
  ["lbForwardingMethod", "lb_fwdmethod"],
]);

export function readKubeVipCommand(
  words: readonly Placed[],
  origin: ConfigOrigin,
  context: ParseContext,
): void {
  const settings: Settings = new Map();
  for (const [flag, values] of readFlags(words, context).settings) {
    const variable = VARIABLES.get(flag);
    if (variable) settings.set(variable, values);
  }
  emitConfig(context, origin, settings);
}
