import * as records from "./index.ts";
import type { Plugin, PluginDevice, Tunnel } from "./plugin.ts";

export const PLUGINS = Object.values(records).sort((a, b) => a.rank - b.rank);

export type NetworkPlugin = (typeof PLUGINS)[number]["name"];

export function isPluginChain(chain: string): boolean {
  return PLUGINS.some(({ chains }) => chains?.all.test(chain));
}

export function isPluginPolicyChain(chain: string): boolean {
  const name = withoutTablePrefix(chain);
  return PLUGINS.some(({ chains }) => chains?.policy?.test(name));
}

/** A policy chain, or one on the way to it. */
export function leadsToPluginPolicy(chain: string): boolean {
  return (
    isPluginPolicyChain(chain) || PLUGINS.some(({ chains }) => chains?.policyEntries?.test(chain))
  );
}

/** In nftables a plugin may prefix each chain with the iptables table that it stands in for. */
export function withoutTablePrefix(chain: string): string {
  return chain.replace(/^(filter|mangle|raw)-/, "");
}

export const TUNNELS = PLUGINS.flatMap(({ tunnels }) => tunnels);

export function tunnelNamed(device: string): Tunnel | undefined {
  return TUNNELS.find((tunnel) => tunnel.device.test(device));
}

/** The plugin that makes devices of this kind and name. */
export function makerOf(kind: PluginDevice, device: string): Plugin | undefined {
  return PLUGINS.find(({ devices }) => devices[kind]?.test(device));
}
