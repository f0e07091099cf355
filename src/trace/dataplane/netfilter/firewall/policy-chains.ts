import type { Chain, FirewallRule } from "../../../../model/facts/firewall.ts";
import { type Located, type Stated, stated } from "../../../../model/facts/source.ts";
import {
  isPluginPolicyChain,
  withoutTablePrefix,
} from "../../../../model/platform/plugins/ranked.ts";
import type { Run } from "../../../engine/run.ts";

/** Where kube-proxy enforces a Service's source ranges. */
const SOURCE_RANGE_CHAIN = /^(KUBE-(FW-|SOURCE-RANGES-FIREWALL|PROXY-FIREWALL)|firewall-)/;

export function limitsSources(name: string): boolean {
  return SOURCE_RANGE_CHAIN.test(withoutTablePrefix(name));
}

export function isPolicyChain(name: string): boolean {
  return limitsSources(name) || isPluginPolicyChain(name);
}

/** Whether the chain's drops and rejects count in this run. */
export function heedsChain(run: Run, name: string): boolean {
  return !run.onlyPolicies || isPolicyChain(name);
}

/** Calico's comment on the first rule of a policy's chain: its kind, its name and the direction. */
const CALICO_POLICY = /(?:^|; )\w*Policy (\S+) (?:ingress|egress)$/;
/** What Calico puts before the name of a Kubernetes NetworkPolicy. */
const CALICO_PREFIX = "knp.default.";
/** kube-router's comment on the jump to a policy's chain. */
const KUBE_ROUTER_POLICY = /^run through nw policy (\S+)$/;
/** Azure NPM's, which goes on with the pods that the policy selects. */
const AZURE_POLICY = /^(?:IN|E)GRESS-POLICY-(\S+?)-(?:TO|FROM)-/;

// A policy chain's name is a hash, so only a comment tells which policy it stands for.

export function policyOfJump(
  jump: FirewallRule | undefined,
  at: Located,
): Stated<string> | undefined {
  if (!jump?.comment) return undefined;
  const name = (KUBE_ROUTER_POLICY.exec(jump.comment) ?? AZURE_POLICY.exec(jump.comment))?.[1];
  return name ? stated(at, name) : undefined;
}

export function policyOfChain(chain: Chain): Stated<string> | undefined {
  const name = CALICO_POLICY.exec(chain.rules[0]?.comment ?? "")?.[1];
  return name ? stated(chain.locate(0), name.replace(CALICO_PREFIX, "")) : undefined;
}
