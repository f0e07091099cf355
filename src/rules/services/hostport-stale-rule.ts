import {
  AFFECTED_NODE,
  type Command,
  capturedApart,
  cite,
  citeIf,
  type Fault,
  type Fix,
  formatIp,
  forwardedTo,
  groupBy,
  type Host,
  isDefined,
  type Located,
  leadsTo,
  listOf,
  livePodAt,
  type Pod,
  type PortMapping,
  portMappings,
  portName,
  provesNoPodAt,
  qualifiedName,
  type Rule,
  repeatedJumps,
  reported,
  requestsOf,
  run,
  runOn,
  type Snapshot,
  sentences,
  sh,
  unique,
  withKubectl,
} from "../kit/index.ts";

const LIST_PODS = withKubectl("kubectl get pods -A -o wide");

interface Stale {
  readonly host: Host;
  readonly node: string;
  readonly mapping: PortMapping;
  /** The rule that it hides. */
  readonly hidden?: PortMapping;
  /** The pod that should get the traffic. */
  readonly successor?: Pod;
  /** The list of pods that lacks the address, or the unrelated pod that has it now. */
  readonly proof?: Located;
}

export const hostportStaleRule: Rule = {
  id: "hostport-stale-rule",
  title: "A host port is still forwarded to a pod that is gone",
  page: {
    meaning:
      "The portmap plugin appends a DNAT rule for each pod with a `hostPort`, and removes it when the pod is torn down. When the teardown is missed, the old rule stays ahead of the new pod's and takes all the traffic.",
    established:
      "Confirmed when the first rule for a port leads to an address that no pod in a complete list has, or to a pod that does not ask for the port. Likely when one port has two rules with different targets, since the scheduler never gives it to two pods of a node.",
    wrongWhen:
      "Rules for different protocols, families or host addresses do not compete. A leftover behind the live rule, or in a chain that nothing jumps to, takes no traffic. podman and nerdctl write such rules for containers that are not pods.",
    fix: "Delete the jump to the old chain, or drain and reboot the node. Recreating the pod only appends another rule.",
  },
  anchor: "the port",
  needs: ["proxy-rules", "firewall", "pods"],
  causes: ["conntrack-stale-udp"],

  check({ snapshot, report, suspect }) {
    const found = snapshot.hosts.flatMap((host) => {
      const byPort = groupBy(
        portMappings(host),
        ({ frontend }) => `${portName(frontend)} ${frontend.family} ${frontend.ip}`,
      );
      return [...byPort.values()]
        .map((rivals) => staleAmong(snapshot, host, rivals))
        .filter(isDefined);
    });
    const isDoubtful = ({ hidden, mapping, proof }: Stale) =>
      !hidden && proof && capturedApart(mapping, proof);

    // One pod's several ports are one leftover.
    const byPod = groupBy(
      found.filter((stale) => !isDoubtful(stale)),
      ({ node, mapping }) => `${node} ${mapping.target}`,
    );
    const leftovers = [...byPod.values()].map((ports) =>
      ports.toSorted((a, b) => a.mapping.frontend.port - b.mapping.frontend.port),
    );
    for (const group of groupBy(
      leftovers,
      ([lowest]) => lowest && portName(lowest.mapping.frontend),
    ).values()) {
      const [first, ...others] = group.flat();
      if (first) report(faultOf(snapshot, first, others));
    }

    for (const { node, mapping } of found.filter(isDoubtful).slice(0, 3)) {
      const why = `${node} forwards host port ${portName(mapping.frontend)} to ${formatIp(mapping.target)}, which no pod had when the pods were listed, at another time.`;
      suspect({
        strength: "moderate",
        why,
        collect: [showRules(node), LIST_PODS],
        evidence: [cite(mapping)],
      });
    }
    const [repeated] = snapshot.hosts.flatMap(repeatedJumps);
    if (repeated) {
      const why =
        "Two of portmap's chains take the same host port, and only the first is ever used.";
      suspect({
        strength: "compelling",
        why,
        collect: [showRules(AFFECTED_NODE), LIST_PODS],
        evidence: repeated.map((jump) => cite(jump)),
      });
    }
    const symptom = reported(snapshot, "host-port-fails");
    if (symptom.length > 0) {
      const why =
        "A host port does not answer. A rule left from an earlier pod would take its traffic.";
      suspect({
        strength: "moderate",
        why,
        collect: [showRules(AFFECTED_NODE), LIST_PODS],
        evidence: symptom,
      });
    }
  },
};

function showRules(on: string): Command {
  return { on, command: "iptables-save -t nat | grep -E 'CNI-(DN|HOSTPORT)'" };
}

function staleAmong(
  snapshot: Snapshot,
  host: Host,
  rivals: readonly PortMapping[],
): Stale | undefined {
  const owner = (mapping: PortMapping): Pod | undefined => {
    const pod = livePodAt(snapshot, mapping.target);
    const asks =
      pod && requestsOf(pod).some((request) => portName(request) === portName(mapping.frontend));
    return asks || pod?.ports === undefined || pod.partial ? pod : undefined;
  };
  // Without the jumps the order is unknown, but portmap appends, so a leftover comes first.
  const mapping = rivals[0]?.jump ? rivals[0] : rivals.find((each) => !owner(each));
  if (!mapping || owner(mapping)) return undefined;

  const others = rivals.filter((each) => each !== mapping);
  const hidden = others.find(owner) ?? others.at(-1);
  const successor = (hidden && owner(hidden)) ?? forwardedTo(snapshot, host, mapping.frontend)?.pod;
  const node = host.named ? host.name : (successor?.node?.value ?? host.name);
  const proof =
    livePodAt(snapshot, mapping.target) ?? provesNoPodAt(snapshot, mapping.target, { node });

  const replaced = successor?.ips?.some(
    ({ value }) => typeof value === typeof mapping.target && value !== mapping.target,
  );
  const hidesJump = repeatedJumps(host).some(([first]) => first.line === mapping.jump?.line);
  return hidden || proof || replaced || hidesJump
    ? { host, node, mapping, hidden, successor, proof: proof ?? (hidden ? undefined : successor) }
    : undefined;
}

function faultOf(snapshot: Snapshot, first: Stale, others: readonly Stale[]): Fault {
  const { node, mapping, hidden, successor, proof } = first;
  const all = [first, ...others];
  const ports = listOf(unique(all.map((each) => portName(each.mapping.frontend))));
  const nodes = unique(all.map((each) => each.node));
  const targets = new Set(all.map((each) => each.mapping.target));
  const target = formatIp(mapping.target);
  const squatter = livePodAt(snapshot, mapping.target);
  const heir = [successor && qualifiedName(successor), hidden && `at ${formatIp(hidden.target)}`]
    .filter(isDefined)
    .join(" ");

  return {
    anchor: portName(mapping.frontend),
    severity: hidden || successor || !proof ? "error" : "warning",
    confidence: proof && !capturedApart(mapping, proof) ? "confirmed" : "likely",
    title: `Host port ${ports} on ${listOf(nodes, 2)} still leads to ${listOf([...targets].map(formatIp), 2)}, a pod that is gone`,
    summary: sentences(
      `On ${node}, a DNAT rule sends host port ${portName(mapping.frontend)} to ${target}${squatter ? `, which now belongs to the unrelated pod ${qualifiedName(squatter)}` : proof ? ", which no pod has" : ""}.`,
      "It was left behind when its pod was torn down.",
      heir === ""
        ? "Whatever is sent to the port is lost, and no later pod that asks for it gets anything."
        : `The first matching rule wins, so the current pod ${heir} gets nothing through the port, however healthy it is.`,
      !proof &&
        !mapping.jump &&
        "The capture shows neither the rules' order nor the pods, so check which of the two addresses is the old one.",
    ),
    nodes,
    subjects: [
      ...[...targets].map(formatIp),
      ...(successor ? [`pod/${qualifiedName(successor)}`] : []),
    ],
    evidence: [
      cite(mapping, "the leftover rule"),
      ...citeIf(mapping.jump, hidden ? "it is tried first" : "it is still reached"),
      ...citeIf(hidden, "the current pod's rule, never reached"),
      ...citeIf(successor?.ips?.[0], "the current pod"),
      ...citeIf(
        proof,
        squatter
          ? "it does not ask for this port"
          : `the list of pods starts here, and none has ${target}`,
      ),
      ...others.slice(0, 5).map((each) => cite(each.mapping, `another leftover, on ${each.node}`)),
    ],
    fix: fixOf(first),
    isCauseOf: (effect) => effect.subjects.includes(target),
    explains: (check) => leadsTo(check, targets),
  };
}

function fixOf({ node, mapping }: Stale): Fix {
  const tool = mapping.frontend.family === 4 ? "iptables" : "ip6tables";
  const target = formatIp(mapping.target);
  const isOwnChain = /^[A-Z]/.test(mapping.chain);
  const remove = isOwnChain
    ? {
        text: `On ${node}, empty the old pod's chain. Recreating the pod does not help: its rule is appended behind this one.`,
        command: run`${tool} -t nat -F ${mapping.chain}`,
      }
    : {
        text: `On ${node}, find the chain that holds the rule for ${target}, and delete that rule. Recreating the pod does not help: its rule is appended behind this one.`,
        command: mapping.chain
          ? "nft -a list ruleset | grep dnat"
          : sh`${tool} -t nat -S | grep -wF ${target}`,
      };
  return {
    steps: runOn(
      [node],
      [
        remove,
        {
          text: "Forget the flows that were already sent there.",
          command: run`conntrack -D --reply-src ${target}`,
        },
        {
          text: "If it recurs, look in the container runtime's log for a failed CNI DEL at the time that the old pod stopped.",
          effect: [],
        },
      ],
    ),
    verify: {
      on: node,
      command: sh`(${`${tool}-save`} -t nat; nft list ruleset) | grep -wF ${target}`,
      expect: "No DNAT rule is printed.",
    },
  };
}
