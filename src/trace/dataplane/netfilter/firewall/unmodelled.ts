// After a change, the captured state does not decide a packet that an unmodelled part bears on.
import { isPluginPolicyChain } from "../../../../model/platform/plugins/ranked.ts";
import {
  addressEnd,
  endsOf,
  explainDecision,
  judgeConnection,
} from "../../../../model/policy/index.ts";
import { parseTransport } from "../../../../net/port.ts";
import { protocolName } from "../../../../net/protocol.ts";
import type { Visit } from "./visit.ts";

export function allowForUnmodelled({ run, host }: Visit): void {
  const { flow, role } = run.packet;
  for (const part of run.snapshot.facts("unmodelled")) {
    const isElsewhere = part.nodes?.every((name) => run.snapshot.host(name)?.name !== host.name);
    if (isElsewhere || part.policed) continue;

    const question = { reason: part.text, evidence: [part], cause: "not-modelled" } as const;
    if (!part.dialled) run.gap("filter", question);
    else if (role === "request" && part.dialled.includes(flow.to.ip))
      run.giveUp("filter", question);
  }
}

/** The chain enforces policies for a pod of this host whose policies have changed. */
export function isStalePolicyChain({ run, host }: Visit, chain: string): boolean {
  const { flow, role } = run.packet;
  return run.snapshot.facts("unmodelled").some(({ policed = [] }) => {
    const ips = [flow.from.ip, flow.to.ip].filter((ip) => policed.includes(ip));
    const isHere = ips.some((ip) => addressEnd(run.snapshot, ip).node === host.name);
    return isHere && role === "request" && isPluginPolicyChain(chain);
  });
}

/** In place of a stale chain, the objects judge the packet for this host's pods. */
export function enforceFromObjects({ run, host, hook }: Visit, chain: string): void {
  const { snapshot, packet } = run;
  const { from, to } = packet.flow;
  const protocol = parseTransport(protocolName(packet.flow.protocol));
  if (!protocol || to.port === undefined) {
    run.gap("filter", { reason: "Policies are judged only for a port.", cause: "not-modelled" });
    return;
  }

  const ends = { from: addressEnd(snapshot, from.ip), to: addressEnd(snapshot, to.ip) };
  const connection = { ...ends, protocol, port: to.port };
  const { egress, ingress, assumptions } = judgeConnection(snapshot, connection);
  for (const text of assumptions) run.assume(text);
  for (const decision of [egress, ingress]) {
    const isHere = endsOf(connection, decision.direction).own.node === host.name;
    if (!isHere || decision.verdict === "allowed") continue;
    const { summary: text, evidence } = explainDecision(snapshot, connection, decision);
    if (decision.verdict === "unknown") run.gap("filter", { reason: text, evidence });
    else run.fail({ kind: "filter", cause: "firewall", text, evidence, where: { hook, chain } });
  }
}
