import { groupBy } from "../../../../base/collections.ts";
import type { Hook } from "../../../../model/facts/firewall.ts";
import { derivedBy } from "../../../../model/snapshot/snapshot.ts";
import { packetFamily } from "../../../engine/packet.ts";
import { queryFor, routeOut } from "../../../routing/heading.ts";
import { balance, restoreVirtualAddress } from "../ipvs.ts";
import { trackingOf } from "../state.ts";
import type { BaseChain } from "./chains.ts";
import { track } from "./conntrack.ts";
import { translate } from "./nat.ts";
import { allowForUnseenFilters, chainsAt } from "./rule-sets.ts";
import { allowForUnmodelled } from "./unmodelled.ts";
import { enforce, firstDecision } from "./verdicts.ts";
import type { Visit } from "./visit.ts";

type Stage = "conntrack" | "nat" | "ipvs-reply" | "ipvs-request";

/** What the kernel itself runs at each hook, by priority, between the chains. */
const STAGES: Record<Hook, readonly (readonly [number, Stage])[]> = {
  prerouting: [
    [-200, "conntrack"],
    [-100, "nat"],
  ],
  input: [
    [98, "ipvs-reply"],
    [99, "ipvs-request"],
    [100, "nat"],
  ],
  forward: [[100, "ipvs-reply"]],
  output: [
    [-200, "conntrack"],
    [-100, "nat"],
    [-99, "ipvs-reply"],
    [-98, "ipvs-request"],
  ],
  postrouting: [[100, "nat"]],
};

/** A stage, or chains of one priority. */
type Slot = readonly [priority: number, work: Stage | readonly BaseChain[]];

/** A hook's work in order. NAT chains all run in its one stage, and others before a stage of their priority. */
const arrange = derivedBy((chains: readonly BaseChain[], hook: Hook) => {
  const filters = chains.filter(({ type }) => type !== "nat");
  const slots: Slot[] = [...groupBy(filters, ({ priority }) => priority), ...STAGES[hook]];
  return {
    nat: chains.filter(({ type }) => type === "nat"),
    slots: slots.sort(([a], [b]) => a - b),
  };
});

/** "diverted" when IPVS takes the packet, to send it afresh along `visit.heading`. */
export function passHook(visit: Visit): "passed" | "diverted" {
  const { run, host, hook } = visit;
  allowForUnmodelled(visit);
  const { nat, slots } = arrange(chainsAt(host, hook, packetFamily(run.packet)), hook);
  for (const [priority, work] of slots) {
    if (typeof work !== "string") {
      runGroup(visit, work);
      continue;
    }
    if (priority > 0) allowForUnseenFilters(visit);
    if (runStage(visit, work, nat) === "diverted") return "diverted";
  }
  if (hook === "output") allowForUnseenFilters(visit);
  return "passed";
}

function runGroup(visit: Visit, chains: readonly BaseChain[]): void {
  const { packet } = visit.run;
  const markBefore = packet.mark;
  const verdict = firstDecision(visit, chains);
  if (verdict) enforce(visit, verdict);
  if (packet.mark !== markBefore && chains.some(({ type }) => type === "route")) routeAgain(visit);
}

function runStage(visit: Visit, stage: Stage, nat: readonly BaseChain[]): "passed" | "diverted" {
  switch (stage) {
    case "conntrack":
      track(visit);
      return "passed";
    case "nat":
      translate(visit, nat);
      if (destinationWasChanged(visit)) routeAgain(visit);
      return "passed";
    case "ipvs-reply":
      if (restoreVirtualAddress(visit)) routeAgain(visit);
      return "passed";
    case "ipvs-request":
      return balance(visit);
  }
}

function destinationWasChanged({ run }: Visit): boolean {
  const tracking = trackingOf(run.packet);
  if (!tracking) return false;
  const { original, reply } = tracking.connection;
  return tracking.isReply ? reply.to.ip !== original.from.ip : original.to.ip !== reply.from.ip;
}

/** Only OUTPUT routes a second time. The source address stays as it is. */
function routeAgain(visit: Visit): void {
  const { run, host, hook } = visit;
  if (hook !== "output") return;
  visit.heading = routeOut(run, host, queryFor(run.packet), visit.heading);
}
