import type { Field, FirewallRule, Match, Value } from "../../../model/firewall.ts";
import { parseIp } from "../../../net/ip.ts";
import { parsePort } from "../../../net/port.ts";

// kube-proxy writes three rules for each endpoint, which are nine in ten of a large node's rules.

const CHOICE =
  /^(?:-m statistic --mode random --probability (0\.\d{1,11}) )?-j (KUBE-SEP-[A-Z2-7]{16})$/;
const HAIRPIN = /^-s ([\d.]{7,15})\/32 -j KUBE-MARK-MASQ$/;
const TRANSLATION = /^-p (tcp|udp) -m \1 -j DNAT --to-destination ([\d.]{7,15}):(\d{1,5})$/;

const TCP = 6;
const UDP = 17;

/** A fast path. For any other text it gives undefined, and the general parser decides. */
export function parseEndpointRule(text: string): FirewallRule | undefined {
  return choice(text) ?? hairpin(text) ?? translation(text);
}

function choice(text: string): FirewallRule | undefined {
  const found = CHOICE.exec(text);
  const chain = found?.[2];
  if (!chain) return undefined;

  const matches: Match[] = found[1] ? [{ type: "random", probability: Number(found[1]) }] : [];
  return { matches, actions: [{ type: "jump", chain }], comment: undefined };
}

function hairpin(text: string): FirewallRule | undefined {
  const ip = parseIp(HAIRPIN.exec(text)?.[1] ?? "");
  if (ip === undefined) return undefined;

  const matches = [equals("source", ip)];
  return { matches, actions: [{ type: "jump", chain: "KUBE-MARK-MASQ" }], comment: undefined };
}

function translation(text: string): FirewallRule | undefined {
  const found = TRANSLATION.exec(text);
  const ip = parseIp(found?.[2] ?? "");
  const port = parsePort(found?.[3] ?? "");
  if (ip === undefined || port === undefined) return undefined;

  const matches = [equals("protocol", found?.[1] === "tcp" ? TCP : UDP)];
  return { matches, actions: [{ type: "dnat", to: { ip, port } }], comment: undefined };
}

function equals(field: Field, value: Value): Match {
  return { type: "field", field, values: [value], negated: false };
}
