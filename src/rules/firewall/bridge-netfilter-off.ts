import {
  AFFECTED_NODE,
  bridgeSubnets,
  type Citation,
  cite,
  citeIf,
  currentMessages,
  devicesOf,
  endsBy,
  type Family,
  familyOf,
  formatIp,
  type Host,
  hostsAt,
  installer,
  isRoutedPodDevice,
  type Located,
  lossSymptoms,
  type Message,
  mayBeNode,
  type NodeFault,
  namesOf,
  originOf,
  pluginOf,
  podBridge,
  proxySetting,
  type Rule,
  type RuleContext,
  reported,
  run,
  type Snapshot,
  sentences,
  servicesInEbpf,
  setSysctls,
  straysOn,
  unique,
  verifySysctls,
  wasSearchedFor,
  whereOf,
} from "../kit/index.ts";

const KEYS = { 4: "net.bridge.bridge-nf-call-iptables", 6: "net.bridge.bridge-nf-call-ip6tables" };

interface Bypass {
  readonly host?: Host;
  readonly key: string;
  readonly at: Citation;
  readonly moduleMissing?: boolean;
  /** Both the setting and the bridge were captured. */
  readonly seen?: boolean;
}

export const bridgeNetfilterOff: Rule = {
  id: "bridge-netfilter-off",
  title: "Traffic between pods on one bridge bypasses netfilter",
  page: {
    meaning:
      "When a pod calls a Service whose backend is on the same bridge, the reply goes straight across that bridge. Only `br_netfilter` shows it to conntrack, which puts the Service's address back. Without it the client hears from an address that it never called, and ignores the answer.",
    established:
      'Confirmed when `bridge-nf-call-iptables` is 0 or does not exist on a node whose pods hang on a bridge. Likely when the bridge is only inferred, from a complaint of kubeadm or flannel, or from "reply from unexpected source" with a pod\'s address among pods that share a node.',
    wrongWhen:
      "Calico, Cilium and cloud plugins use no bridge. With `masqueradeAll`, or the bridge's own `nf_call_iptables`, replies are translated anyway. `lsmod` does not list a module that is built in.",
    fix: "Load `br_netfilter`, set the sysctl to 1, and make both permanent.",
  },
  anchor: "the node",
  needs: ["sysctls", "addresses"],
  variants: ["module", "sysctl"],

  check(context) {
    const { snapshot } = context;
    if (servicesInEbpf(snapshot)) return;
    const read = snapshot.hosts.flatMap((host) => bypassesOn(snapshot, host));
    const found = read.length > 0 ? read : loggedBypasses(snapshot);
    if (found.length > 0) context.reportByNode(found, (_, all) => faultOf(snapshot, all));
    else suspect(context);
  },
};

/** The old userspace proxy caused the same message, but answered from a high port of the node. */
function strayReply(snapshot: Snapshot): Message | undefined {
  return currentMessages(snapshot, "reply-from-unexpected-source").find(
    ({ ip, port, otherIp, otherPort }) => {
      return (
        otherIp !== undefined &&
        otherIp !== ip &&
        otherPort === port &&
        hostsAt(snapshot, otherIp).length === 0
      );
    },
  );
}

function usesBridge(snapshot: Snapshot, host: Host | undefined): boolean | undefined {
  if (host && podBridge(host)) return true;
  const isRouted = host && [...devicesOf(host).keys()].some(isRoutedPodDevice);
  if (isRouted || host?.listing("links")) return false;

  const plugin = pluginOf(snapshot);
  if (plugin) return plugin.usesBridge;
  if (installer(snapshot)?.value === "k3s" && lossSymptoms(snapshot).length > 0) return true;
  return host?.facts("cni-config").some(({ plugins }) => plugins?.includes("bridge")) || undefined;
}

function bypassesOn(snapshot: Snapshot, host: Host): Bypass[] {
  const hasSymptom =
    strayReply(snapshot) !== undefined || snapshot.claims("same-node-fails").length > 0;
  const masquerades =
    proxySetting(snapshot, "masquerade-all", host)?.values.at(-1)?.value === "true";
  const isFailing = hasSymptom || reported(snapshot, "service-fails", "dns-fails").length > 0;
  if (!mayBeNode(snapshot, host) || masquerades || !(usesBridge(snapshot, host) ?? isFailing))
    return [];

  const bridge = podBridge(host);
  const families = unique(bridgeSubnets(host).map(({ value }) => familyOf(value.ip)));
  return (families.length > 0 ? families : [4 as const]).flatMap((family) => {
    if (
      bridge &&
      host.link(bridge.value)?.callsNetfilter?.[family] &&
      host.sysctl(KEYS[family])?.value
    )
      return [];
    const bypass = settingOff(snapshot, host, family, { hasSymptom, isFailing });
    return bypass ? [{ ...bypass, seen: bypass.seen && bridge !== undefined }] : [];
  });
}

interface Symptoms {
  /** One that is typical of this fault. */
  readonly hasSymptom: boolean;
  /** Services or DNS fail in some way. */
  readonly isFailing: boolean;
}

/** `lsmod | grep br_netfilter` would show the module if it were loaded. */
function searchForModule(snapshot: Snapshot, host: Host): Located | undefined {
  // A search that found nothing has no facts, so it is not among the host's own sources.
  const searches = snapshot.readings
    .map(({ source }) => source)
    .filter(({ kind }) => kind === "lsmod");
  const source = searches.find(
    ({ host: name, excerpt }) => name === host.name && wasSearchedFor(excerpt, "br_netfilter"),
  );
  return source && { source, line: source.line };
}

function settingOff(
  snapshot: Snapshot,
  host: Host,
  family: Family,
  { hasSymptom, isFailing }: Symptoms,
): Bypass | undefined {
  const key = KEYS[family];
  const setting = host.sysctl(key);
  if (setting?.value === "0")
    return { host, key, seen: true, at: cite(setting, `off on ${host.name}`) };
  if (setting?.value) return undefined;

  const missing = { host, key, moduleMissing: true };
  if (setting)
    return {
      ...missing,
      seen: true,
      at: cite(setting, `br_netfilter is not loaded on ${host.name}`),
    };
  if (host.sysctl(KEYS[4]) || host.facts("module").some(({ name }) => name === "br_netfilter"))
    return undefined;

  const searched = searchForModule(snapshot, host);
  const modules = host.listing("modules") ?? searched;
  const hasOthers = host.listing("sysctls") && host.sysctl("net.ipv4.ip_forward");
  const isKnown = modules && (hasSymptom || hasOthers || (searched && isFailing));
  return isKnown
    ? { ...missing, at: cite(modules, `no br_netfilter among the modules of ${host.name}`) }
    : undefined;
}

function loggedBypasses(snapshot: Snapshot): Bypass[] {
  const reply = strayReply(snapshot);
  const amongNeighbours = reply && snapshot.claims("same-node-fails").length > 0 ? [reply] : [];
  return [...currentMessages(snapshot, "bridge-netfilter-missing"), ...amongNeighbours].flatMap(
    (at) => {
      const host = originOf(snapshot, at);
      const isOn = (host ? [host] : snapshot.hosts).some(
        (each) => each.sysctl(KEYS[4])?.value === "1",
      );
      if (isOn || usesBridge(snapshot, host) === false) return [];
      return [{ host, key: KEYS[4], at: cite(at, "bridged traffic does not pass netfilter") }];
    },
  );
}

function faultOf(snapshot: Snapshot, found: readonly Bypass[]): NodeFault {
  const nodes = namesOf(found);
  const where = whereOf(found);
  const keys = unique(found.map(({ key }) => key));
  const host = found[0]?.host;
  const bridge = host && podBridge(host);
  const moduleMissing = found.some((each) => each.moduleMissing);
  const reply = strayReply(snapshot);

  return {
    variant: moduleMissing ? "module" : "sysctl",
    severity: "error",
    confidence: found.some(({ seen }) => seen) ? "confirmed" : "likely",
    title: `Pods on ${where} cannot use a Service whose backend is on the same node, because bridge netfilter is off`,
    summary: sentences(
      moduleMissing
        ? `The br_netfilter module is not loaded on ${where}.`
        : `${keys[0]} is not on for ${where}.`,
      `A pod's request is translated from the Service's address to the backend's, but a backend on the same bridge answers directly across ${bridge?.value ?? "it"}, where nothing translates it back.`,
      reply?.ip !== undefined && reply.otherIp !== undefined
        ? `The client asked ${formatIp(reply.ip)}, hears from ${formatIp(reply.otherIp)}, and ignores it.`
        : "The client ignores an answer from an address that it never called.",
      "Backends on other nodes work, so the failure can look random.",
    ),
    nodes,
    subjects: keys,
    evidence: [
      ...found.slice(0, 8).map(({ at }) => at),
      ...citeIf(bridge, "the pods' bridge"),
      ...citeIf(reply, "the untranslated reply"),
    ],
    fix: {
      steps: [
        {
          text: `On ${where}, load the module now and at every boot.`,
          command: [
            run`modprobe br_netfilter`,
            { ...run`echo br_netfilter`, into: "/etc/modules-load.d/br_netfilter.conf" },
          ],
          nodes,
        },
        ...setSysctls(found, keys, 1),
      ],
      verify: verifySysctls(nodes[0] ?? AFFECTED_NODE, keys, 1),
    },
    explains: (check) => {
      return (
        check.service !== undefined &&
        straysOn(check, nodes) &&
        endsBy(check, ({ cause }) => cause === "reply-mismatch")
      );
    },
  };
}

function suspect(context: RuleContext): void {
  const { snapshot } = context;
  const reply = strayReply(snapshot);
  const told = reported(snapshot, "bridge-netfilter-off", "same-node-fails", "fails-on-pod-node");
  const nodes = snapshot.hosts.filter(({ isNode }) => isNode);
  const isRuledOut =
    nodes.length > 0 &&
    nodes.every((host) => host.sysctl(KEYS[4]) || usesBridge(snapshot, host) === false);
  if (isRuledOut || (!reply && told.length === 0)) return;

  context.suspect({
    strength: reply ? "compelling" : "moderate",
    why: reply
      ? "An answer came from the backend's own address instead of the Service's, so it bypassed the node's NAT."
      : "Without bridge netfilter, a Service fails when its backend is on the client's own node, and the report points that way.",
    collect: [
      {
        on: "the client pod's node",
        command: `sysctl ${KEYS[4]}; lsmod | grep br_netfilter; ip -d addr`,
      },
    ],
    evidence: [...citeIf(reply), ...told],
    ruledOutBy: reply ? [] : ["same-node-service"],
  });
}
