import {
  type Citation,
  cite,
  citeIf,
  commandOf,
  contains,
  type Fault,
  type Fix,
  type FixStep,
  formatIp,
  formatIpPort,
  formatPrefix,
  hostPrefix,
  ipvsInUse,
  isDefined,
  listOf,
  mayUseIpvs,
  parseIp,
  parsePrefix,
  proxyConfiguration,
  proxySetting,
  type Rule,
  type RuleContext,
  raised,
  reported,
  run,
  type Snapshot,
  type Stated,
  sentences,
  setProxySetting,
  settingsOf,
  sh,
  stopsOf,
} from "../../kit/index.ts";
import {
  absenceOn,
  type ForeignServer,
  foreignServers,
  isInKernel,
  recreation,
  searchedInVain,
} from "./foreign-servers.ts";

const EXCLUDE_CIDRS = "ipvs-exclude-cidrs";
const HOLDER = "the node that holds the address";

export const ipvsForeignServiceRemoved: Rule = {
  id: "ipvs-foreign-service-removed",
  title: "kube-proxy deletes an IPVS virtual server that it does not own",
  page: {
    meaning:
      "At every sync, kube-proxy in IPVS mode deletes each virtual server that it did not create, unless the server's own address lies in `ipvs.excludeCIDRs`. kube-vip's `lb_enable` and keepalived's `virtual_server` lose their balancing within 30 seconds. The address stays on its card, so it still answers ping, and kube-proxy logs nothing at its normal verbosity.",
    established:
      "Confirmed when kube-vip, keepalived or `ipvsadm -A` sets up a virtual server that a complete `ipvsadm` listing lacks, under IPVS mode and with no exclusion that covers it. Likely when the settings alone show it, or when kube-vip logs that it creates the server again and again.",
    wrongWhen:
      'kube-vip logs "Error querying backends" once at each start. Only its leader has the virtual server. keepalived on a machine that runs no kube-proxy is not affected.',
    fix: "Add the virtual address to `ipvs.excludeCIDRs`, restart kube-proxy, then restart the owner. kubeadm ignores `kubeProxyArgs`.",
  },
  anchor: "the virtual server's address",
  needs: ["proxy-config", "proxy-rules"],
  variants: ["kube-vip", "keepalived", "ipvsadm"],
  applies: mayUseIpvs,

  check(context) {
    const servers = foreignServers(context.snapshot);
    for (const server of servers) judge(context, server);
    if (servers.length === 0) suspectFromSymptoms(context);
  },
};

/** The excluded ranges, and the line that shows them. Undefined when they were not captured. */
function exclusions(
  snapshot: Snapshot,
): { ranges: Stated<string>[]; citation: Citation } | undefined {
  const ofRouter = settingsOf(snapshot, "kube-router", "excluded-cidrs");
  const setting = proxySetting(snapshot, EXCLUDE_CIDRS);
  const at = ofRouter[0] ?? setting?.values[0] ?? setting?.config;
  if (!at) return undefined;

  const ranges = [...ofRouter, ...(setting?.values ?? [])].filter(({ value }) => value !== "");
  const note =
    ranges.length > 0
      ? "does not cover the virtual address"
      : at === setting?.config
        ? "kube-proxy's settings start here, and none excludes a range"
        : "no range is excluded";
  return { ranges, citation: cite(at, note) };
}

/** A bare address is read well enough: it is no range, and kube-proxy does not take it as one. */
function isGarbled(range: string): boolean {
  return parsePrefix(range) === undefined && parseIp(range) === undefined;
}

function judge(context: RuleContext, server: ForeignServer): void {
  const { snapshot } = context;
  if (isOutsideCluster(snapshot, server)) return;

  const excluded = exclusions(snapshot);
  const covering = excluded?.ranges.find(({ value }) => {
    const prefix = parsePrefix(value);
    return prefix && contains(prefix, server.ip);
  });
  if (covering) {
    const recreated = recreation(snapshot, server);
    if (recreated) suspectUnappliedExclusion(context, server, [recreated, cite(covering)]);
    return;
  }
  const garbled = excluded?.ranges.find(({ value }) => isGarbled(value));
  if (garbled) {
    context.suspect({
      strength: "weak",
      why: `An excluded range could not be read, so it is not known whether kube-proxy spares the virtual server ${formatIpPort(server)}.`,
      collect: [proxyConfiguration(snapshot)],
      evidence: [cite(garbled)],
    });
    return;
  }
  judgeUnprotected(context, server, excluded?.citation);
}

function judgeUnprotected(context: RuleContext, server: ForeignServer, exclusion?: Citation): void {
  const { snapshot } = context;
  const recreated = recreation(snapshot, server);
  const ipvs = ipvsInUse(snapshot);
  const absences = server.hosts.map((host) => absenceOn(host, server)).filter(isDefined);
  const deleted =
    snapshot.messages("proxy-deleted-virtual-server").find(({ ip }) => ip === server.ip) ??
    snapshot
      .messages("proxy-deleted-real-server")
      .find(({ ip, port }) => ip === server.ip && port === server.port);
  const seenGone = absences.length > 0 || deleted !== undefined;
  const saidGone =
    searchedInVain(snapshot, server) || snapshot.claims("virtual-server-vanishes").length > 0;
  const onNode = server.owner === "kube-vip" || server.hosts.some((host) => host.isNode);

  const evidence = [
    ...server.declarations.slice(0, 2),
    ...[recreated, ...absences.slice(0, 3), exclusion, ipvs].filter(isDefined),
    ...citeIf(deleted, "kube-proxy deletes it"),
  ];
  if (recreated || deleted || (ipvs && (seenGone || saidGone || (exclusion && onNode)))) {
    const confirmed = deleted !== undefined || (seenGone && ipvs !== undefined);
    context.report({
      ...faultOf(snapshot, server, evidence),
      confidence: confirmed ? "confirmed" : "likely",
    });
  } else if (!snapshot.hosts.some((host) => isInKernel(host, server))) {
    context.suspect({
      strength: raised(ipvs ? "strong" : "weak", saidGone || seenGone),
      why: `${server.owner} sets up the virtual server ${formatIpPort(server)}. On a node whose kube-proxy is in IPVS mode, it is deleted unless ipvs.excludeCIDRs covers it.`,
      collect: [{ on: HOLDER, command: commandOf("ipvs") }, proxyConfiguration(snapshot)],
      evidence,
    });
  }
}

/** keepalived often runs on a balancer of its own, where no kube-proxy can touch it. */
function isOutsideCluster(snapshot: Snapshot, server: ForeignServer): boolean {
  if (server.owner === "kube-vip" || server.hosts.length === 0) return false;
  return server.hosts.every((host) => !host.isNode && host.named && snapshot.listing("nodes"));
}

function faultOf(
  snapshot: Snapshot,
  server: ForeignServer,
  evidence: Citation[],
): Omit<Fault, "confidence"> {
  const address = formatIpPort(server);
  const ranges = exclusions(snapshot)?.ranges.map(({ value }) => value);
  const creator = server.owner === "ipvsadm" ? "Something other than kube-proxy" : server.owner;

  return {
    anchor: formatIp(server.ip),
    variant: server.owner,
    severity: "error",
    title: `kube-proxy deletes ${server.owner === "ipvsadm" ? "the" : `${server.owner}'s`} virtual server ${address}, so nothing is balanced`,
    summary: sentences(
      `${creator} creates the IPVS virtual server ${address}.`,
      "At every sync, 30 seconds apart at most, kube-proxy in IPVS mode deletes each virtual server that it did not create, unless ipvs.excludeCIDRs covers its address.",
      ranges?.length === 0 && "That list is empty here.",
      !!ranges?.length &&
        `Here it holds ${listOf(ranges)}, which leaves out ${formatIp(server.ip)}.`,
      "kube-proxy normally logs nothing about it and the address stays on its card, so connections go to whatever listens on the node that holds it, or are refused if nothing does.",
    ),
    nodes: server.hosts.map(({ name }) => name),
    subjects: [formatIp(server.ip), address],
    evidence,
    fix: fixOf(snapshot, server, ranges),
    explains: (check) =>
      stopsOf(check).some(({ packet }) => packet.destination === formatIp(server.ip)),
  };
}

/** What the owner does as it starts. Undefined where that is not known. */
function effectOfRestart(server: ForeignServer): FixStep["effect"] {
  const { backends, hosts, protocol } = server;
  if (!backends || hosts.length === 0) return undefined;
  const address = [protocol === "udp" ? "-u" : "-t", formatIpPort(server)];
  const command = [
    run`ipvsadm -A ${address} -s rr`,
    ...backends.all.map(
      (each) => run`ipvsadm -a ${address} -r ${formatIpPort(each)} ${[backends.flag]}`,
    ),
  ];
  const lacking = hosts.filter((host) => !isInKernel(host, server));
  return lacking.map(({ name }) => ({ type: "node-command", node: name, command }));
}

function fixOf(snapshot: Snapshot, server: ForeignServer, ranges?: readonly string[]): Fix {
  const wanted = [...(ranges ?? []), formatPrefix(hostPrefix(server.ip))];
  const keepOthers = {
    text: "See which ranges are excluded already, since they were not captured, and keep them in the next step.",
    command: proxyConfiguration(snapshot).command,
  };
  const recreate = {
    "kube-vip": {
      text: "Restart kube-vip on the node that holds the address, so that it sets up the server and all its backends anew. The address moves to another node.",
      disruptive: true,
    },
    keepalived: {
      text: "Restart keepalived, on one machine at a time, so that it sets up the server anew.",
      command: "systemctl restart keepalived",
      nodes: server.hosts.map(({ name }) => name),
      disruptive: true,
    },
    ipvsadm: { text: "Add the virtual server again." },
  };
  return {
    steps: [
      ...(ranges ? [] : [keepOthers]),
      ...setProxySetting(snapshot, EXCLUDE_CIDRS, wanted),
      { ...recreate[server.owner], effect: effectOfRestart(server) },
    ],
    verify: {
      on: HOLDER,
      command: sh`sleep 60; ipvsadm -Ln ${server.protocol === "udp" ? "-u" : "-t"} ${formatIpPort(server)}`,
      expect: "The virtual server is still there, with its real servers.",
    },
  };
}

function suspectUnappliedExclusion(
  context: RuleContext,
  server: ForeignServer,
  evidence: Citation[],
): void {
  context.suspect({
    strength: "strong",
    why: `The settings exclude ${formatIp(server.ip)}, yet kube-vip had to create its virtual server again. The running kube-proxy may not have that setting: it reads its configuration only at start, and Kubespray does not rewrite the ConfigMap.`,
    collect: [proxyConfiguration(context.snapshot), { on: HOLDER, command: commandOf("ipvs") }],
    evidence,
  });
}

function suspectFromSymptoms({ snapshot, suspect }: RuleContext): void {
  const symptoms = reported(snapshot, "virtual-server-vanishes", "vip-not-balanced");
  const missing = snapshot
    .messages("kube-vip-virtual-server-missing")
    .find(({ count }) => count > 1);
  const evidence = [...symptoms, ...citeIf(missing, "kube-vip keeps finding it gone")];
  if (evidence.length === 0) return;

  suspect({
    strength: ipvsInUse(snapshot) ? "compelling" : "moderate",
    why: "A virtual address is not balanced, or its IPVS entry goes away. kube-proxy in IPVS mode deletes every virtual server that is not its own, unless ipvs.excludeCIDRs covers it.",
    collect: [
      { on: HOLDER, command: "ipvsadm -Ln; sleep 60; ipvsadm -Ln" },
      proxyConfiguration(snapshot),
    ],
    evidence,
  });
}
