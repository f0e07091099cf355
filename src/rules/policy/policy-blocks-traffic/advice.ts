import {
  allowingPolicy,
  type Connection,
  describeEnd,
  describePolicy,
  describePort,
  type Fix,
  type FixStep,
  kubectlFor,
  type Snapshot,
  selectedEnd,
  sh,
  uniqueBy,
  withKubectl,
} from "../../kit/index.ts";
import { type Denial, describeClient } from "./denial.ts";

/** Each denial gets the policy that lifts it. Those of DNS share one. */
export function fixOf(snapshot: Snapshot, denials: readonly [Denial, ...Denial[]]): Fix {
  const [first] = denials;
  const steps = (
    first.need.variant === "dns"
      ? [first]
      : uniqueBy(denials, ({ need }) => describeClient(need.from)).slice(0, 3)
  ).map((denial) => {
    return stepFor(snapshot, denial, denials.length > 1);
  });
  return { steps, verify: verification(first) };
}

function stepFor(snapshot: Snapshot, denial: Denial, isShared: boolean): FixStep {
  const { need, decision } = denial;
  const isDns = need.variant === "dns";
  const widened = isDns && isShared ? forAllClients(denial) : denial.connection;
  const connection = widened ?? denial.connection;
  // A long answer is asked for again over TCP.
  const protocols = isDns ? (["udp", "tcp"] as const) : undefined;
  const traffic = `${widened ? describeClient(connection.from) : "these pods"} to reach ${need.target}`;
  const allowing = widened && allowingPolicy(snapshot, connection, decision, protocols);
  if (allowing) {
    return {
      text: `Apply this policy. It allows ${traffic}, and nothing else.`,
      snippet: allowing,
    };
  }
  const [policy = "the policy"] = decision.by.map((selection) => describePolicy(selection.policy));
  if (decision.reason === "rule") {
    return {
      text: `No NetworkPolicy can override a rule that denies. Ask the owner of ${policy} to narrow that rule, or to allow ${traffic} ahead of it.`,
    };
  }
  return {
    text: `Add an ${decision.direction} rule to ${policy} that allows ${traffic}. It must name the backend, ${describeEnd(connection.to)}, and its port, ${describePort(connection)}.`,
  };
}

/** One policy gives DNS back to all that the denying one selects. */
function forAllClients({ connection, decision }: Denial): Connection | undefined {
  const [selection] = decision.by;
  if (!selection || decision.direction === "ingress" || selection.policy.clusterWide)
    return undefined;
  return { ...connection, from: selectedEnd(selection) };
}

function verification({ need: { from, variant } }: Denial): Fix["verify"] {
  if (variant !== "dns" || !from.name || from.isTemplate) return undefined;
  const command = `${kubectlFor(from)} ${sh`exec ${from.name} -- nslookup kubernetes.default.svc.cluster.local`}`;
  return { ...withKubectl(command), expect: "An address comes back at once." };
}
