import { append } from "../../model/collections.ts";
import type { FirewallRule } from "../../model/firewall.ts";
import { derived } from "../../model/snapshot.ts";
import type { Ip } from "../../net/ip.ts";
import { bitsOf } from "../../net/prefix.ts";
import type { Flow } from "../packet.ts";

/** Below this, testing every rule is faster than building an index. */
const LONG_CHAIN = 32;

type Positions = Map<Ip, number[]>;

/** The one value that the rule demands of the field, if it does. */
function demanded(rule: FirewallRule, field: "destination" | "destinationPort"): Ip | undefined {
  for (const match of rule.matches) {
    if (match.type !== "field" || match.field !== field) continue;
    if (match.negated || match.mask !== undefined || match.values.length !== 1) continue;

    const [value] = match.values;
    if (typeof value === "number" || typeof value === "bigint") return value;
    if (typeof value === "object" && "length" in value && value.length === bitsOf(value.ip)) {
      return value.ip;
    }
  }
  return undefined;
}

const indexOf = derived((rules: readonly FirewallRule[]) => {
  const byAddress: Positions = new Map();
  const byPort: Positions = new Map();
  const general: number[] = [];

  for (const [position, rule] of rules.entries()) {
    const address = demanded(rule, "destination");
    const port = address === undefined ? demanded(rule, "destinationPort") : undefined;
    if (address !== undefined) append(byAddress, address, position);
    else if (port !== undefined) append(byPort, port, position);
    else general.push(position);
  }
  return { byAddress, byPort, general };
});

/** The positions, in order, of the rules that could match: a chain may hold one for each Service. */
export function candidateRules(rules: readonly FirewallRule[], { to }: Flow): Iterable<number> {
  if (rules.length < LONG_CHAIN) return rules.keys();

  const { byAddress, byPort, general } = indexOf(rules);
  const specific = [...(byAddress.get(to.ip) ?? []), ...(byPort.get(to.port) ?? [])];
  return specific.length === 0 ? general : [...general, ...specific].sort((a, b) => a - b);
}
