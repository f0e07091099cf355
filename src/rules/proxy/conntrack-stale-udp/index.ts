import {
  AFFECTED_NODE,
  type ConntrackEntry,
  capturedApart,
  cite,
  citeIf,
  type Fault,
  type Fix,
  familyOf,
  formatIp,
  formatIpPort,
  groupBy,
  isDefined,
  listOf,
  livePodAt,
  namesOf,
  qualifiedName,
  type Rule,
  type RuleContext,
  reported,
  run,
  type Source,
  sentences,
  serviceSubject,
  sh,
  unique,
  uniqueBy,
  withKubectl,
} from "../../kit/index.ts";
import { isTranslated, type StaleFlow, staleFlow } from "./stale-flows.ts";

const COLLECT = [
  { on: "the sender's node and the receiver's", command: "conntrack -L -p udp" },
  withKubectl("kubectl get services,endpoints,pods -A -o wide"),
];

export const conntrackStaleUdp: Rule = {
  id: "conntrack-stale-udp",
  title: "UDP flows are still sent to a pod that is gone",
  page: {
    meaning:
      "The kernel picks a backend for a flow's first packet and remembers it. UDP has no close, and each packet renews the entry, so a sender that keeps its socket goes on feeding a removed pod until someone deletes the entry. kube-proxy and the portmap plugin should, and some releases miss cases.",
    established:
      "A UDP entry for a Service or host port expects its reply from an address that is not among the current endpoints, the node's own rules or the pods. Or it was never translated, although the Service now has endpoints.",
    wrongWhen:
      "`[UNREPLIED]` alone is normal for one-way traffic such as statsd and syslog. An answered DNS entry merely waits to expire, unless lookups are said to fail. When the node's rules still lead to the old address, they are the fault and the flow is not.",
    fix: "Delete the entries with `conntrack -D`, and upgrade kube-proxy or the CNI plugins. Restarting the receiving pod does not help.",
  },
  anchor: "the Service, else the port",
  needs: ["conntrack", "services", "endpoints"],
  variants: ["untranslated", "service", "host-port"],

  check(context) {
    const { snapshot, report } = context;
    const entries = snapshot
      .facts("conntrack-entry")
      .filter(({ protocol, source }) => protocol === "udp" && showsNodesTable(source));
    const flows = entries.map((entry) => staleFlow(snapshot, entry)).filter(isDefined);
    const dnsFails = snapshot.claims("dns-fails").length > 0;
    const harmful = flows.filter(({ entry }) => dnsFails || !isAnsweredQuery(entry));

    const certain = harmful.filter(({ entry, at }) => !capturedApart(entry, at));
    for (const [anchor, [first, ...others]] of groupBy(certain, anchorOf)) {
      report(faultOf(anchor, first, others));
    }
    suspectStaleFlows(context, entries, harmful[0]);
  },
};

/** kube-proxy's image has conntrack, which many nodes lack, and its pod is on the node's network. */
function showsNodesTable({ inPod, pod }: Source): boolean {
  return !inPod || /^kube-(?:proxy|router)-/.test(pod ?? "");
}

function isAnsweredQuery({ unreplied, original }: ConntrackEntry): boolean {
  return !unreplied && original.to.port === 53;
}

function anchorOf({ service, entry }: StaleFlow): string {
  return service ? serviceSubject(service) : `${entry.original.to.port}/UDP`;
}

function faultOf(anchor: string, first: StaleFlow, others: readonly StaleFlow[]): Fault {
  const { entry, service, addresses, untranslated, inferred } = first;
  const all = [first, ...others];
  const nodes = namesOf(all);
  const destination = formatIpPort(entry.original.to);
  const what = service ? `${qualifiedName(service)} (${destination})` : destination;
  const gone = unique(
    all.filter((flow) => !flow.untranslated).map((flow) => formatIp(flow.entry.reply.from.ip)),
  );
  const current = listOf(unique(addresses).map(formatIp));

  return {
    anchor,
    variant: untranslated ? "untranslated" : service ? "service" : "host-port",
    severity: "error",
    confidence: inferred || untranslated || isAnsweredQuery(entry) ? "likely" : "confirmed",
    title: untranslated
      ? `UDP flows to ${what} bypass its pods`
      : `UDP flows to ${what} still go to ${listOf(gone, 2)}, which no longer serves it`,
    summary: sentences(
      `On ${first.host?.name ?? "the node"}, conntrack holds a flow from ${formatIpPort(entry.original.from)} to ${what}`,
      untranslated
        ? "that began while no rule matched it, so it is not sent to any pod."
        : `that is pinned to ${formatIpPort(entry.reply.from)}.`,
      current === "" ? "No current pod serves it at that address." : `New flows go to ${current}.`,
      "Rules apply only to a flow's first packet, and each further one renews the entry. So this sender's packets are lost for as long as it keeps its socket, while new senders work.",
    ),
    nodes,
    subjects: [anchor, formatIp(entry.original.to.ip), ...gone],
    evidence: [
      ...uniqueBy(all, (flow) => `${flow.host?.name} ${flow.entry.reply.from.ip}`)
        .slice(0, 6)
        .map((flow) =>
          cite(
            flow.entry,
            `the second src=, ${formatIp(flow.entry.reply.from.ip)}, is where the flow goes`,
          ),
        ),
      cite(first.at, current === "" ? "it is not among these" : "what serves it now"),
    ],
    fix: fixOf(first, nodes),
  };
}

function fixOf({ entry, service }: StaleFlow, nodes: readonly string[]): Fix {
  const { ip, port } = entry.original.to;
  const family = familyOf(ip) === 6 ? ["-f", "ipv6"] : [];
  const filter = [
    ...family,
    "-p",
    "udp",
    "--orig-port-dst",
    String(port),
    "--reply-src",
    formatIp(entry.reply.from.ip),
  ];
  return {
    steps: [
      {
        text: `On ${listOf(nodes) || "the node"}, delete the entries. The next packet then picks a live pod. Restarting the receiver does not do this.`,
        command: run`conntrack -D ${filter}`,
        nodes,
      },
      {
        text: service
          ? "Upgrade kube-proxy to a current patch release: several older ones miss such entries when endpoints change."
          : "Upgrade the CNI plugins, since older releases of portmap leave these entries behind, or send to a Service instead of a host port.",
      },
      { text: "Until then, have the senders reopen their sockets from time to time." },
    ],
    verify: {
      on: nodes[0] ?? AFFECTED_NODE,
      command: sh`conntrack -L ${filter}`,
      expect: "No entry is shown while the sender runs.",
    },
  };
}

function suspectStaleFlows(
  { snapshot, suspect }: RuleContext,
  entries: readonly ConntrackEntry[],
  doubtful: StaleFlow | undefined,
): void {
  if (doubtful) {
    const why = `A UDP flow goes to ${formatIp(doubtful.entry.reply.from.ip)}, which is not among the current backends. The entry may be about to expire, or of another moment.`;
    suspect({
      strength: "strong",
      why,
      collect: COLLECT,
      evidence: [cite(doubtful.entry), cite(doubtful.at)],
    });
  }

  const symptoms = reported(snapshot, "udp-stops-after-restart", "conntrack-flush-helps");
  const unanswered = entries.find(
    (entry) => entry.unreplied && isTranslated(entry) && !livePodAt(snapshot, entry.reply.from.ip),
  );
  if (symptoms.length > 0) {
    const why = sentences(
      "UDP that stops when a pod is replaced, or resumes when conntrack is cleared, fits a flow that is pinned to the old pod.",
      unanswered && `Check whether ${formatIp(unanswered.reply.from.ip)} is still an endpoint.`,
    );
    suspect({
      strength: unanswered ? "compelling" : "strong",
      why,
      collect: COLLECT,
      evidence: [...citeIf(unanswered), ...symptoms],
    });
  }

  const [failure] = snapshot.messages("conntrack-clear-failed");
  if (failure && !snapshot.hostOf(failure)?.listing("conntrack", { family: 4 })) {
    suspect({
      strength: "moderate",
      why: "kube-proxy could not clear the flows of a removed endpoint.",
      collect: COLLECT,
      evidence: [cite(failure)],
    });
  }
}
