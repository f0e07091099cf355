import type { FirewallBackend, FirewallTable } from "../../../model/facts/firewall.ts";
import type { Located } from "../../../model/facts/source.ts";
import { PLUGINS } from "../../../model/platform/plugins/ranked.ts";
import { derived, type Host } from "../../../model/snapshot/snapshot.ts";
import type { Refusal } from "./firewall-probe.ts";

/** The kubelet's few chains are left out: alone in the other backend, they do no harm. */
const WRITERS: readonly (readonly [string, RegExp])[] = [
  ["kube-proxy", /^KUBE-(SERVICES|FORWARD|NODEPORTS|SVC-)/],
  ...PLUGINS.flatMap(({ title, chains }) => (chains ? [[title, chains.all] as const] : [])),
];

export interface BackendUse {
  readonly writer: string;
  readonly backend: FirewallBackend;
  readonly at: Located;
}

export const backendUses = derived((host: Host): readonly BackendUse[] => {
  const tables = host
    .facts("firewall-table")
    .filter(({ backend }) => backend.startsWith("iptables-"));
  return WRITERS.flatMap(([writer, pattern]) => {
    return tables.flatMap((table) => {
      const at = chainInUse(table, pattern);
      return at ? [{ writer, backend: table.backend, at }] : [];
    });
  });
});

/** Only a chain that a built-in one leads to has any effect. */
function chainInUse(table: FirewallTable, pattern: RegExp): Located | undefined {
  for (const chain of table.baseChains()) {
    const index = chain.rules.findIndex(({ actions }) => {
      return actions.some((action) => "chain" in action && pattern.test(action.chain));
    });
    if (index >= 0) return chain.locate(index);
  }
  if (table.whole) return undefined;
  for (const chain of table.chains()) if (pattern.test(chain.name)) return chain;
  return undefined;
}

/** Whether a drop lies in one iptables backend and the cluster's rules only in the other. */
export function isInOtherBackend({ host, table }: Refusal): boolean {
  const uses = backendUses(host);
  const isApart = uses.length > 0 && uses.every(({ backend }) => backend !== table.backend);
  return isApart && table.backend.startsWith("iptables-");
}
