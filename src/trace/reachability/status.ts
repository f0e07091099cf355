import { isDefined } from "../../base/collections.ts";
import { capturedApart, type Located } from "../../model/facts/source.ts";
import { isPolicyChain } from "../dataplane/netfilter/firewall/policy-chains.ts";
import type { Ending } from "../engine/exchange.ts";
import type { Branch } from "../engine/explore.ts";
import type { Check, StopCause } from "../types.ts";
import type { Planned } from "./plan.ts";

function isIntended(planned: Planned, { halt }: Ending): boolean {
  const stop = halt?.stop;
  if (stop?.cause !== "firewall" || stop.inTunnel || stop.onReply) return false;
  if (isPolicyChain(stop.chain ?? "")) return true;
  if (!planned.restricted) return false;

  // Who may call a node is its firewall's business, but what it has let in should get through.
  const guardsEntry = stop.hook === "input" || stop.hook === "prerouting";
  return (
    guardsEntry &&
    stop.at === (planned.toNode ?? planned.fromNode) &&
    !/^KUBE-IPVS/.test(stop.chain ?? "")
  );
}

/** Ways to fail that follow from pods and Services having changed between two captures. */
const CHURN: readonly (StopCause | undefined)[] = [
  "no-neighbour",
  "no-route",
  "no-backend",
  "no-listener",
  "left-cluster",
];

function mayBeChurn({ run, result }: Branch<Ending>): boolean {
  const { snapshot } = run;
  const { halt } = result;
  const objects = [snapshot.facts("pod")[0], snapshot.facts("service")[0]].filter(isDefined);
  const isApart = (line: Located): boolean => objects.some((object) => capturedApart(object, line));
  return CHURN.includes(halt?.stop.cause) && (halt?.step.evidence.some(isApart) ?? false);
}

/** One branch that certainly fails is enough to call the path broken. */
export function statusOf(planned: Planned, branches: readonly Branch<Ending>[]): Check["status"] {
  const failed = branches.filter((branch) => branch.doomed && !mayBeChurn(branch));
  if (failed.some(({ result }) => !isIntended(planned, result))) return "broken";
  if (failed.length > 0) return "intended";
  return branches.some((branch) => branch.unknown || branch.doomed) ? "unknown" : "ok";
}
