import {
  atLeast,
  cite,
  citeIf,
  citeMode,
  clusterVersion,
  configuredMode,
  devicesOf,
  type Fault,
  type Fix,
  type FixStep,
  type Host,
  kernelModes,
  lastOccurrence,
  listOf,
  type Message,
  modeName,
  type NodeFault,
  namesOf,
  type ProxyMode,
  proxyConfiguration,
  proxyLog,
  proxySetting,
  type Rule,
  type RuleContext,
  reported,
  restartProxy,
  run,
  runningMode,
  runningProxyMode,
  type Sighting,
  type Snapshot,
  sentences,
  setProxySetting,
  settingAnchor,
} from "../kit/index.ts";

const MODULES = ["ip_vs", "ip_vs_rr", "ip_vs_wrr", "ip_vs_sh", "nf_conntrack"];

export const proxyModeFallback: Rule = {
  id: "proxy-mode-fallback",
  title: "kube-proxy does not run in the mode that it is set to",
  page: {
    meaning:
      "When a kernel module or `ipset` is missing, kube-proxy up to 1.25 logs a line and uses iptables mode instead of IPVS. From 1.26 it exits. It also reads its configuration only at start, so a changed mode needs a restart.",
    established:
      "kube-proxy logs that it cannot use IPVS, and does not go on to use it; or it logs that it does not know the mode; or the mode that it reports, or that the kernel shows, differs from the configured one.",
    wrongWhen:
      '"Failed to load kernel module … you can ignore this message" is harmless. Old releases can also complain about IPVS when they were never asked to use it. The configuration may have been changed after the log was taken.',
    fix: "Load the IPVS modules now and at boot, install `ipset`, and restart kube-proxy.",
  },
  anchor: "the node's kube-proxy, else the misspelt setting",
  needs: ["proxy-config", "proxy-log"],
  causes: ["proxy-service-not-programmed", "proxy-stale-backends"],
  variants: ["ipset", "modules", "unknown-mode"],

  check(context) {
    const { snapshot } = context;
    const unusable = unusableIpvs(snapshot);
    const misspelt = misspeltMode(snapshot);
    const differing = otherModes(snapshot).filter((other) => {
      return !misspelt && unusable.every((each) => onDifferentNodes(each, other));
    });

    context.reportByNode(unusable, (first, all) => unusableFault(snapshot, first, all));
    context.reportByNode(differing, (first, all) => otherModeFault(snapshot, first, all));
    if (misspelt && unusable.length === 0) context.report(misspelt);
    if (!misspelt && unusable.length + differing.length === 0) suspectFromSymptoms(context);
  },
};

interface Unusable extends Sighting {
  readonly complaint: Message;
  /** The mode that it went on to use. */
  readonly instead?: Message;
  readonly exits: boolean;
}

interface OtherMode extends Sighting {
  readonly wanted: ProxyMode;
  readonly actual: ProxyMode;
}

function onDifferentNodes(a: Sighting, b: Sighting): boolean {
  return !!a.host?.named && !!b.host?.named && a.host !== b.host;
}

function verified(steps: readonly FixStep[], mode: string, node?: string): Fix {
  return { steps, verify: { ...runningProxyMode(node), expect: `It prints ${mode}.` } };
}

/** The mode that kube-proxy last went on to use after this line. */
function modeAfter(snapshot: Snapshot, complaint: Message): Message | undefined {
  const { source, line } = lastOccurrence(complaint);
  const later = snapshot.messages("proxy-running-mode").filter((mode) => {
    return mode.source === source && lastOccurrence(mode).line > line;
  });
  return later.sort((a, b) => lastOccurrence(a).line - lastOccurrence(b).line).at(-1);
}

function unusableIpvs(snapshot: Snapshot): Unusable[] {
  const configured = configuredMode(snapshot);
  const neverAsked = configured
    ? configured.value !== "ipvs"
    : snapshot.messages("proxy-mode-unknown").length > 0;
  if (neverAsked) return [];

  const isAsked =
    configured !== undefined || snapshot.claims("proxy-mode").some(({ name }) => name === "ipvs");
  const neverFallsBack = atLeast(clusterVersion(snapshot)?.value ?? "", "1.26") === true;
  const exited = new Set(snapshot.messages("proxy-exited").map(({ source }) => source));
  return snapshot.messages("proxy-ipvs-unusable").flatMap((complaint) => {
    const instead = modeAfter(snapshot, complaint);
    const exits = !instead && (exited.has(complaint.source) || neverFallsBack);
    if (instead?.name === "ipvs" || (!instead && !exits && !isAsked)) return [];
    return [{ host: snapshot.hostOf(complaint), complaint, instead, exits }];
  });
}

function unusableFault(snapshot: Snapshot, first: Unusable, all: readonly Unusable[]): NodeFault {
  const { complaint, instead, exits } = first;
  const configured = configuredMode(snapshot);
  const nodes = namesOf(all);
  const where = nodes.length > 0 ? ` on ${listOf(nodes, 2)}` : "";
  const lacksIpset = /ipset/i.test(complaint.text ?? "");
  const remedy: FixStep = lacksIpset
    ? { text: "Install the ipset package on each such node." }
    : {
        text: "Load the modules on each such node, now and at boot. If the log asks for nf_conntrack_ipv4, which kernels from 4.19 lack, upgrade kube-proxy instead.",
        command: [
          run`modprobe -a ${MODULES}`,
          { ...run`printf ${"%s\\n"} ${MODULES}`, into: "/etc/modules-load.d/ipvs.conf" },
        ],
        nodes,
      };

  return {
    variant: lacksIpset ? "ipset" : "modules",
    severity: exits ? "critical" : "warning",
    confidence: instead ? "confirmed" : "likely",
    title: `kube-proxy${where} cannot use IPVS, and ${exits ? "exits" : "falls back to iptables mode"}`,
    summary: sentences(
      `kube-proxy${where} is asked for IPVS mode, but finds ${lacksIpset ? "no usable ipset" : "that kernel modules are missing"}.`,
      exits
        ? "From release 1.26 it then exits, so nothing keeps that node's Service rules up to date."
        : "It uses iptables mode instead: Services work, but ipvsadm stays empty and no IPVS setting has any effect.",
    ),
    nodes,
    subjects: [],
    evidence: [
      ...all.slice(0, 3).map((each) => cite(each.complaint, "why it cannot use IPVS")),
      ...citeIf(instead && lastOccurrence(instead), "what it uses instead"),
      ...(configured ? [citeMode(configured)] : []),
    ],
    fix: verified([remedy, ...restartProxy(snapshot, nodes), REBOOT], "ipvs", nodes[0]),
    isCauseOf: (effect) =>
      exits && (nodes.length === 0 || effect.nodes.some((node) => nodes.includes(node))),
  };
}

const REBOOT: FixStep = {
  text: "Then reboot each such node in turn, to clear the rules of the mode that it was in.",
  disruptive: true,
};

function misspeltMode(snapshot: Snapshot): Fault | undefined {
  const complaints = snapshot.messages("proxy-mode-unknown").filter(({ name }) => name);
  const [complaint] = complaints;
  if (!complaint) return undefined;

  const meant = /nft/i.test(complaint.name ?? "") ? "nftables" : "ipvs";
  return {
    anchor: settingAnchor("proxy-mode"),
    variant: "unknown-mode",
    isCauseOf: () => false,
    severity: "warning",
    confidence: "confirmed",
    title: `kube-proxy does not know the mode ${complaint.name}, and uses iptables mode`,
    summary: `kube-proxy is set to the mode ${complaint.name}, which this release does not have. The name is case-sensitive. It uses iptables mode instead.`,
    nodes: namesOf(complaints.map((each) => ({ host: snapshot.hostOf(each) }))),
    subjects: [],
    evidence: [cite(complaint)],
    fix: verified([...setProxySetting(snapshot, "proxy-mode", [meant]), REBOOT], meant),
  };
}

/** Without a log, the kernel's mode counts only if the configured mode's device is absent. */
function actualMode(host: Host, configured: ProxyMode): ProxyMode | undefined {
  const [shown, another] = kernelModes(host);
  const lacksIpvs = host.listing("addresses", { family: 4 }) && !devicesOf(host).has("kube-ipvs0");
  return (
    runningMode(host) ?? (configured.value === "ipvs" && lacksIpvs && !another ? shown : undefined)
  );
}

function otherModes(snapshot: Snapshot): OtherMode[] {
  const configured = configuredMode(snapshot);
  if (!configured) return [];

  // A KubeProxyConfiguration is for the whole cluster wherever it was shown. Flags are one node's.
  const { form, via } = proxySetting(snapshot, "proxy-mode")?.config ?? {};
  const isForAll = (form === "file" && !via) || !snapshot.hostOf(configured);
  const differing = snapshot.hosts.flatMap((host) => {
    const wanted = configuredMode(host) ?? (isForAll ? configured : undefined);
    const actual = wanted && actualMode(host, wanted);
    return actual && actual.value !== wanted.value ? [{ host, wanted, actual }] : [];
  });
  if (differing.length > 0) return differing;

  const running = runningMode(snapshot);
  const differsSomewhere =
    running && !snapshot.hostOf(running) && running.value !== configured.value;
  return differsSomewhere ? [{ wanted: configured, actual: running }] : [];
}

function otherModeFault(
  snapshot: Snapshot,
  { wanted, actual }: OtherMode,
  all: readonly OtherMode[],
): NodeFault {
  const nodes = namesOf(all);
  const where = nodes.length > 0 ? ` on ${listOf(nodes, 2)}` : "";
  return {
    severity: "warning",
    isCauseOf: () => false,
    confidence: "likely",
    title: `kube-proxy${where} runs in ${modeName(actual.value)} mode, although it is set to ${modeName(wanted.value)}`,
    summary: `The configuration asks for ${modeName(wanted.value)} mode, but kube-proxy${where} is in ${modeName(actual.value)} mode. Either it has not been restarted since the change, or it could not use that mode and fell back, which the start of its log would say.`,
    nodes,
    subjects: [],
    evidence: [citeMode(wanted), citeMode(actual)],
    fix: verified(
      [
        ...restartProxy(snapshot, nodes),
        {
          text: "If the mode stays, read why at the start of the log.",
          command: proxyLog(snapshot).command,
        },
        REBOOT,
      ],
      wanted.value,
      nodes[0],
    ),
  };
}

function suspectFromSymptoms({ snapshot, suspect }: RuleContext): void {
  const symptom = reported(snapshot, "mode-not-applied");
  const complaint = runningMode(snapshot) ? undefined : snapshot.messages("proxy-ipvs-unusable")[0];
  if (symptom.length === 0 && !complaint) return;

  suspect({
    strength: complaint ? "strong" : "moderate",
    why: "kube-proxy may not be in IPVS mode. Up to 1.25 it falls back to iptables when a kernel module or ipset is missing.",
    collect: [runningProxyMode(), proxyLog(snapshot), proxyConfiguration(snapshot)],
    evidence: [...citeIf(complaint), ...symptom],
  });
}
