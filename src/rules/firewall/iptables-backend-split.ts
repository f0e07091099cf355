import {
  AFFECTED_NODE,
  type BackendUse,
  backendUses,
  type Citation,
  cite,
  describeRefusal,
  endsBy,
  type FirewallBackend,
  type FixStep,
  forwardRefusals,
  type Host,
  isInOtherBackend,
  type Located,
  lossSymptoms,
  type Message,
  type NodeFault,
  namesOf,
  oneOf,
  type Refusal,
  type Rule,
  type RuleContext,
  run,
  runOn,
  type Snapshot,
  sentences,
  setPluginSetting,
  settingsOf,
  whereOf,
} from "../kit/index.ts";

interface Split {
  readonly host: Host;
  readonly main: BackendUse;
  /** What the other backend holds: a drop, or more of the cluster's rules. */
  readonly other: BackendUse | Refusal;
}

export const iptablesBackendSplit: Rule = {
  id: "iptables-backend-split",
  title: "Rules are split between iptables-legacy and iptables-nft",
  page: {
    meaning:
      "The kernel has two iptables backends, and each `iptables` command shows only one. A packet has to pass both: an `ACCEPT` in one does not lift a `DROP` in the other, and only the first to translate a connection counts. Containers bring their own `iptables`, so kube-proxy, the network plugin and Docker can each pick a different one.",
    established:
      "The cluster's chains are in one backend while the other drops forwarded pod traffic, or both hold chains of kube-proxy or the network plugin. Likely when Calico is told to use the backend that kube-proxy does not.",
    wrongWhen:
      'The warning "iptables-legacy tables present" also appears when those tables are empty. `nft list ruleset` shows the rules of iptables-nft a second time, which is no split.',
    fix: "Have every program on the node use one backend, and reboot to empty the other.",
  },
  anchor: "the node",
  needs: ["firewall"],
  variants: ["drop", "cluster-rules"],

  check(context) {
    const { snapshot } = context;
    const splits = snapshot.hosts.flatMap((host) => splitOn(snapshot, host) ?? []);
    if (splits.length > 0)
      context.reportByNode(splits, (first, all) => faultOf(snapshot, first, all));
    else suspect(context);
  },
};

/** What people search for when they count a program's rules. */
const COUNTED_WRITERS: readonly (readonly [string, RegExp])[] = [
  ["kube-proxy", /^\W{0,4}kube[\w-]{0,20}$/i],
  ["Calico", /^\W{0,4}cali-?$/i],
];

/** From `iptables-legacy-save | grep -c cali-` and its like. */
function countedOn(snapshot: Snapshot, host: Host): BackendUse[] {
  const counts = largeCounts(snapshot).filter((at) => snapshot.hostOf(at) === host);
  return COUNTED_WRITERS.flatMap(([writer, pattern]) => {
    return counts.flatMap((at): BackendUse[] => {
      const isOfWriter = at.source.excerpt.searchedFor.some(({ text }) => pattern.test(text));
      const backend = at.name === "nft" ? "iptables-nft" : "iptables-legacy";
      return isOfWriter ? [{ writer, backend, at }] : [];
    });
  });
}

function splitOn(snapshot: Snapshot, host: Host): Split | undefined {
  const uses = [...backendUses(host), ...countedOn(snapshot, host)];
  const [main] = uses;
  if (!main) return undefined;

  const refusal = forwardRefusals(snapshot).find(
    (each) => each.host === host && isInOtherBackend(each),
  );
  const counts = refusal && (refusal.certainty !== "possible" || lossSymptoms(snapshot).length > 0);
  const other =
    (counts ? refusal : undefined) ?? uses.find(({ backend }) => backend !== main.backend);
  if (other) return { host, main, other };

  const forced = settingsOf(snapshot, "calico", "FELIX_IPTABLESBACKEND")[0];
  const backend = ({ legacy: "iptables-legacy", nft: "iptables-nft" } as const)[
    forced?.value.toLowerCase() === "nft" ? "nft" : "legacy"
  ];
  const isForcedApart = forced && /^(nft|legacy)$/i.test(forced.value) && backend !== main.backend;
  const isSeen = uses.some(({ writer }) => writer === "Calico");
  return isForcedApart && !isSeen
    ? { host, main, other: { writer: "Calico", backend, at: forced } }
    : undefined;
}

function backendOf(other: Split["other"]): FirewallBackend {
  return "chain" in other ? other.table.backend : other.backend;
}

function faultOf(snapshot: Snapshot, first: Split, splits: readonly Split[]): NodeFault {
  const { host, main, other } = first;
  const drop = "chain" in other ? other : undefined;
  const nodes = namesOf(splits);
  const symptoms = lossSymptoms(snapshot);
  const isSeen = drop ? drop.certainty === "certain" : snapshot.hostOf(other.at) === host;

  return {
    variant: drop ? "drop" : "cluster-rules",
    severity: drop ? "critical" : symptoms.length > 0 ? "error" : "warning",
    confidence: isSeen ? "confirmed" : "likely",
    title: drop
      ? `On ${whereOf(splits)}, ${backendOf(other)} drops the pod traffic that ${main.backend} accepts`
      : `On ${whereOf(splits)}, the cluster's rules are split between iptables-legacy and iptables-nft`,
    summary: sentences(
      `On ${host.name}, ${main.writer} has its rules in ${main.backend}.`,
      "chain" in other
        ? `In ${backendOf(other)}, which has none of the cluster's rules, forwarded packets end at ${describeRefusal(other)}. A packet has to pass both backends, so pods reach nothing beyond the node.`
        : `${other.writer} has rules in ${other.backend}${other.writer === main.writer ? " too, which nothing keeps up to date" : ""}. Both backends see every packet, but an accept in one does not bind the other, and only the first to translate a connection counts.`,
      "Each iptables command shows one backend only, so either half looks right.",
    ),
    nodes,
    subjects: ["iptables-legacy", "iptables-nft"],
    evidence: [...[first, ...splits].slice(0, 5).flatMap(evidenceOf), ...symptoms.slice(0, 1)],
    fix: {
      ...oneOf(...waysOf(snapshot, first, whereOf(splits)).map((way) => runOn(nodes, way))),
      verify: {
        on: host.name,
        command: "iptables-legacy-save | grep -c '^-A'; iptables-nft-save | grep -c '^-A'",
        expect: "One of the two counts is 0.",
      },
    },
    explains: (check) =>
      endsBy(
        check,
        ({ cause, hook, at }) => cause === "firewall" && hook === "forward" && nodes.includes(at),
      ),
  };
}

function evidenceOf({ host, main, other }: Split): Citation[] {
  const what = "chain" in other ? "drops pod traffic" : `holds ${other.writer}'s rules`;
  return [
    cite(other.at, `${backendOf(other)} on ${host.name} ${what}`),
    cite(main.at, `${main.backend} on ${host.name} holds ${main.writer}'s rules`),
  ];
}

function waysOf(snapshot: Snapshot, { main, other }: Split, where: string): FixStep[][] {
  const kind = main.backend === "iptables-legacy" ? "legacy" : "nft";
  const relief = {
    text: `For relief until Docker or the firewall restarts, lift the policy on ${where}.`,
    command: run`${backendOf(other)} -P FORWARD ACCEPT`,
  };
  const inEnvironment = settingsOf(snapshot, "calico", "FELIX_IPTABLESBACKEND").length > 0;
  const calicoWays =
    "writer" in other && other.writer === "Calico"
      ? setPluginSetting(snapshot, {
          key: "iptablesBackend",
          value: { name: kind === "nft" ? "NFT" : "Legacy", inEnvironment },
          of: "calico",
          otherwise: "Tell Calico to use the same backend as kube-proxy.",
        })
      : [[]];
  return calicoWays.map((calico) => [
    ...("chain" in other && other.byPolicy ? [relief] : []),
    ...calico,
    {
      text: `On ${where}, point the host's programs at ${main.backend}, where ${main.writer} writes.`,
      command: ["iptables", "ip6tables"].map(
        (name) => run`update-alternatives --set ${name} ${`/usr/sbin/${name}-${kind}`}`,
      ),
    },
    {
      text: `Drain and reboot ${where}, one node at a time, which empties ${backendOf(other)}.`,
      disruptive: true,
    },
  ]);
}

/** An empty table still prints its heading and its built-in chains. */
const LINES_OF_EMPTY_TABLES = 30;

function largeCounts(snapshot: Snapshot): Message[] {
  return snapshot
    .messages("iptables-rules-counted")
    .filter(({ text }) => Number(text) > LINES_OF_EMPTY_TABLES);
}

function countedInBoth(snapshot: Snapshot): Located | undefined {
  const counts = largeCounts(snapshot);
  return counts.find(({ name }) => name !== counts[0]?.name);
}

function suspect(context: RuleContext): void {
  const { snapshot } = context;
  const symptoms = lossSymptoms(snapshot);
  const warned = [
    ...snapshot.facts("firewall-table").filter((table) => table.legacyTablesPresent),
    ...snapshot.messages("iptables-legacy-present"),
  ].find(
    (at) =>
      !snapshot
        .hostOf(at)
        ?.facts("firewall-table")
        .some(({ backend }) => backend === "iptables-legacy"),
  );
  const sign = warned ?? countedInBoth(snapshot) ?? snapshot.claims("both-iptables-backends")[0];
  if (!sign || symptoms.length === 0) return;

  context.suspect({
    strength: "moderate",
    why: warned
      ? "iptables warns that legacy tables exist too. They were not captured, and a drop there would not show in this dump."
      : "There seem to be rules in both iptables-legacy and iptables-nft, and a packet has to pass both.",
    collect: [
      {
        on: snapshot.hostOf(sign)?.name ?? AFFECTED_NODE,
        command: "iptables-legacy-save -c; iptables-nft-save -c",
      },
    ],
    evidence: [cite(sign), ...symptoms.slice(0, 1)],
  });
}
