// ufw and firewalld overwrite rules that were added behind their backs, so a fix goes through them.

import type { Match } from "../../../../model/facts/firewall.ts";
import type { Operation } from "../../../../model/platform/operation.ts";
import { contains } from "../../../../net/prefix.ts";
import type { HookPacket } from "../../../../trace/index.ts";
import { targetsOf } from "../../checks/firewall-probe.ts";
import { plainName, run } from "../../shell.ts";
import type { Firewall, Opening } from "./types.ts";

export type Manager = "ufw" | "firewalld";

const UFW_CHAIN = /^ufw6?-/;
const FIREWALLD_CHAIN = /^((INPUT|FORWARD)_(\w*ZONES|POLICIES|direct)|(IN|FWD[IO]?)_)/;
const ZONE_CHAIN = /^(?:filter_)?(?:IN|FWD[IO]?)_(?!policy_)(.+?)(?:_(?:pre|deny|allow|post))?$/;
/** The chains that send a packet to its zone, in the order in which they do. */
const ZONE_CHOOSERS = ["INPUT_ZONES_SOURCE", "INPUT_ZONES", "INPUT_POLICIES"];

export function managerOfChain(name: string): Manager | undefined {
  if (UFW_CHAIN.test(name)) return "ufw";
  return FIREWALLD_CHAIN.test(name) ? "firewalld" : undefined;
}

/** The manager that wrote the refusing rule itself. */
export function ownerOf({ refusal }: Firewall): Manager | undefined {
  if (refusal?.table.name === "firewalld") return "firewalld";
  return refusal && managerOfChain(refusal.chain.name);
}

/** The manager whose rules a packet passes before it is refused. */
export function managerOf(firewall: Firewall): Manager | undefined {
  const { host, refusal, logged } = firewall;
  const stated = host?.facts("firewall-manager") ?? [];
  const running = stated.find(({ active }) => active)?.tool;
  if (!refusal)
    return logged?.text === "ufw" || logged?.text === "firewalld" ? logged.text : running;

  const passed = refusal.chain.rules.slice(0, refusal.index).flatMap(targetsOf);
  const shown = ownerOf(firewall) ?? passed.map(managerOfChain).find(Boolean);
  if (!shown) return refusal.chain.whole ? undefined : running;
  // ufw leaves its empty chains behind when it is switched off.
  return stated.some(({ tool, active }) => tool === shown && !active) ? undefined : shown;
}

/** The firewalld zone that judges the packet, or a word to put it in place of. */
export function zoneOf({ host, refusal }: Firewall, packet?: HookPacket): string {
  const choosers = ZONE_CHOOSERS.flatMap((name) => {
    return (refusal?.table.chain(name) ?? refusal?.table.chain(`filter_${name}`))?.rules ?? [];
  });
  const taken = choosers.filter(
    ({ matches }) => packet && matches.every((each) => fits(each, packet)),
  );
  const chains = [refusal?.chain.name ?? "", ...taken.flatMap(targetsOf)];
  const ruled = chains.map((name) => ZONE_CHAIN.exec(name)?.[1]).find(Boolean);

  const zones = host?.facts("firewall-manager").flatMap(({ zone }) => zone ?? []) ?? [];
  const listed = zones.find(({ interfaces }) => interfaces.includes(packet?.inInterface ?? ""));
  return plainName(ruled ?? listed?.name ?? "ZONE");
}

function fits(match: Match, { source, inInterface = "" }: HookPacket): boolean {
  if (match.type !== "field" || match.negated) return false;
  return match.values.some((value) => {
    if (match.field === "inInterface" && typeof value === "string") {
      return value.endsWith("*")
        ? inInterface.startsWith(value.slice(0, -1))
        : value === inInterface;
    }
    const isPrefix = typeof value === "object" && "length" in value;
    return match.field === "source" && (isPrefix ? contains(value, source) : value === source);
  });
}

/** Now and permanently. A reload would flush the host-port rules, which nothing puts back. */
export function firewallCmd(options: readonly string[]): Operation[] {
  return [run`firewall-cmd ${options}`, run`firewall-cmd --permanent ${options}`];
}

export function forwardThrough(manager: Manager, range: string): Operation[] {
  return manager === "ufw"
    ? [run`ufw route allow from ${range}`, run`ufw route allow to ${range}`]
    : firewallCmd(["--zone=trusted", `--add-source=${range}`]);
}

/** `first` puts the opening ahead of the manager's own rules that deny. */
export function openThrough(
  manager: Manager,
  firewall: Firewall,
  { protocol, port, from, packet }: Opening,
  first: boolean,
): Operation[] {
  if (manager === "ufw") {
    const allow = first ? ["prepend", "allow"] : ["allow"];
    return port
      ? [run`ufw ${allow} from ${from} to any port ${port} proto ${protocol}`]
      : [run`ufw ${allow} from ${from}`];
  }
  const what = port ? `port port=${port} protocol=${protocol}` : `protocol value=${protocol}`;
  const family = `family=ipv${from.includes(":") ? 6 : 4}`;
  const rule = `rule ${first ? "priority=-1 " : ""}${family} source address=${from} ${what} accept`;
  return firewallCmd([`--zone=${zoneOf(firewall, packet)}`, `--add-rich-rule=${rule}`]);
}
