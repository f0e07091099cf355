import {
  type ArpProbe,
  boundAddresses,
  type Citation,
  cite,
  contains,
  devicesOf,
  type Fault,
  familyOf,
  formatIp,
  type Host,
  type Ip,
  inRange,
  ipvsInUse,
  isDefined,
  isEnabledIn,
  type Located,
  listOf,
  mayUseIpvs,
  metalLb,
  metalLbPools,
  proxiedAt,
  proxyConfiguration,
  proxySetting,
  publishedAddresses,
  type Rule,
  type RuleContext,
  raised,
  reported,
  type Snapshot,
  sentences,
  setProxySetting,
  settingIn,
  settingsOf,
  unique,
} from "../kit/index.ts";

const STRICT_ARP = "ipvs-strict-arp";
const SHOW_SYSCTL = { on: "each node", command: "sysctl net.ipv4.conf.all.arp_ignore" };

export const ipvsStrictArpOff: Rule = {
  id: "ipvs-strict-arp-off",
  title: "Every node answers ARP for a load-balancer address, because strictARP is off",
  page: {
    meaning:
      "IPVS mode binds load-balancer addresses to `kube-ipvs0` on every node, and Linux answers ARP for any local address on any card. MetalLB and kube-vip elect one node to answer, but without `strictARP` all of them do. Neighbours then switch between nodes, which breaks established connections.",
    established:
      "IPVS mode and a layer-2 announcer of Service addresses, with `arp_ignore` at 0 or `strictARP` not set. Several MACs answering `arping` for such an address confirm it.",
    wrongWhen:
      "Addresses are announced by BGP, or are IPv6. kube-vip serves only the control plane, whose address kube-proxy does not bind. `arp_ignore` was set by other means that were not captured.",
    fix: "Set `ipvs.strictARP: true` and restart kube-proxy.",
  },
  anchor: null,
  needs: ["proxy-config", "services"],
  causes: ["duplicate-address"],
  variants: ["metallb", "kube-vip"],
  applies: mayUseIpvs,

  check(context) {
    const { snapshot } = context;
    const ipvs = ipvsInUse(snapshot);
    const announcer = layer2Announcer(snapshot);
    const lax = laxArp(snapshot);
    if (lax === "strict") return;

    const probe = snapshot.facts("arp-probe").find((each) => {
      return (
        unique(each.replies.map(({ mac }) => mac)).length > 1 && isServiceAddress(snapshot, each.ip)
      );
    });
    const addresses = announcedAddresses(snapshot);
    const isFelt = reported(snapshot, "several-arp-replies", "connections-reset").length > 0;
    const mayBeIdle = announcer?.name === "kube-vip" && !isFelt;
    const unused = addresses.length === 0 && (mayBeIdle || snapshot.listing("services"));

    if (ipvs && (probe || (announcer && lax && !unused))) {
      context.report(faultOf(snapshot, { ipvs, announcer, lax, probe, addresses }));
    } else if (ipvs && announcer && lax) {
      const why = `strictARP is off under IPVS. Once ${announcer.name} announces a Service's address, every node will answer ARP for it.`;
      context.latent(null, why, [...lax.evidence, announcer]);
    } else {
      suspectFromSymptoms(context, announcer ?? metalLb(snapshot), lax);
    }
  },
};

interface Announcer extends Citation {
  readonly name: "MetalLB" | "kube-vip";
}

function layer2Announcer(snapshot: Snapshot): Announcer | undefined {
  const ofMetalLb =
    snapshot.facts("address-pool").find(({ protocol }) => protocol?.value === "layer2")?.protocol ??
    snapshot.facts("advertisement").find(({ protocol }) => protocol === "layer2") ??
    snapshot.messages("metallb-announcing").find(({ text }) => text?.startsWith("layer2")) ??
    layer2InKubespray(snapshot) ??
    snapshot.claims("balancer").find(({ name }) => name === "metallb-layer2");
  if (ofMetalLb) return { ...cite(ofMetalLb, "MetalLB announces by ARP"), name: "MetalLB" };

  for (const config of snapshot.configs("kube-vip")) {
    const services = settingIn(config, "svc_enable");
    if (services?.value === "true" && isEnabledIn(config, "vip_arp")) {
      return {
        ...cite(services, "svc_enable, with which kube-vip announces Service addresses"),
        name: "kube-vip",
      };
    }
  }
  return undefined;
}

function layer2InKubespray(snapshot: Snapshot): Located | undefined {
  const setting = (key: string) => settingsOf(snapshot, "kubespray", key)[0];
  const protocol = setting("metallb_protocol");
  const isOn = setting("metallb_enabled")?.value === "true";
  return isOn && protocol?.value === "layer2" ? protocol : undefined;
}

interface LaxArp {
  /** The hosts whose sysctls show that strictARP is off. */
  readonly hosts: readonly Host[];
  readonly evidence: readonly Citation[];
}

/** The kernel outranks the setting, since switching strictARP off resets nothing. */
function laxArp(snapshot: Snapshot): LaxArp | "strict" | undefined {
  const setting = proxySetting(snapshot, STRICT_ARP);
  const isSet = setting?.values[0]?.value.toLowerCase() === "true";
  const note = setting?.values[0]
    ? "strictARP is off"
    : "kube-proxy's settings start here, and none turns strictARP on";
  const configured = setting && !isSet ? [cite(setting.values[0] ?? setting.config, note)] : [];

  const measured = snapshot.hosts.filter((host) => host.sysctl("net.ipv4.conf.all.arp_ignore"));
  const hosts = measured.filter(answersForEveryAddress);
  if (hosts.length > 0) {
    const sysctls = hosts
      .slice(0, 3)
      .map((host) => host.sysctl("net.ipv4.conf.all.arp_ignore"))
      .filter(isDefined);
    return {
      hosts,
      evidence: [
        ...configured,
        ...sysctls.map((at) => cite(at, "answers ARP for any local address")),
      ],
    };
  }

  const byKubeRouter = snapshot.hosts.some((host) => devicesOf(host).has("kube-dummy-if"));
  if (measured.length > 0 || isSet || byKubeRouter) return "strict";
  return configured.length > 0 ? { hosts, evidence: configured } : undefined;
}

/** A card's own value counts as well as `all`. */
function answersForEveryAddress(host: Host): boolean {
  return host.facts("sysctl").every(({ key, value, configuredOnly }) => {
    return configuredOnly || !key.endsWith(".arp_ignore") || key.includes(".lo.") || value === "0";
  });
}

function announcedAddresses(snapshot: Snapshot): Ip[] {
  const published = snapshot.facts("service").flatMap(publishedAddresses);
  return unique(published.map(({ value }) => value)).filter((ip) => familyOf(ip) === 4);
}

function isServiceAddress(snapshot: Snapshot, ip: Ip): boolean {
  const pools = metalLbPools(snapshot);
  const ranges = pools.flatMap((pool) => pool.ranges ?? []).map(({ value }) => value);
  return (
    proxiedAt(snapshot, ip).length > 0 ||
    ranges.some((range) => ("length" in range ? contains(range, ip) : inRange(range, ip))) ||
    snapshot.hosts.some((host) => boundAddresses(host).some(({ value }) => value === ip))
  );
}

interface Observed {
  readonly ipvs: Citation;
  readonly announcer?: Announcer;
  readonly lax?: LaxArp;
  readonly probe?: ArpProbe;
  readonly addresses: readonly Ip[];
}

function faultOf(snapshot: Snapshot, { ipvs, announcer, lax, probe, addresses }: Observed): Fault {
  const affected = unique([probe?.ip, ...addresses].filter(isDefined)).map(formatIp);
  const what = affected.length > 0 ? listOf(affected, 2) : "the load-balancer addresses";
  const replies =
    probe?.replies.slice(0, 3).map((reply) => cite(reply, "one of several machines that answer")) ??
    [];

  return {
    anchor: null,
    variant: announcer?.name.toLowerCase(),
    severity: "error",
    confidence: probe || lax?.hosts.length ? "confirmed" : "likely",
    title: `Every node answers ARP for ${what}, because kube-proxy's strictARP is off`,
    summary: sentences(
      `${announcer?.name ?? "A layer-2 balancer"} elects one node to answer ARP for ${what}.`,
      "But kube-proxy in IPVS mode binds every such address to kube-ipvs0 on every node, and without strictARP each of them answers too.",
      "Whichever reply comes last wins, so traffic moves between nodes at each ARP refresh: established connections are reset, and with a Local traffic policy new ones can land on a node without a pod.",
    ),
    nodes: lax?.hosts.map(({ name }) => name) ?? [],
    subjects: affected,
    evidence: [...replies, ...(lax?.evidence ?? []), ...[announcer, ipvs].filter(isDefined)],
    fix: {
      steps: setProxySetting(snapshot, STRICT_ARP, ["true"]),
      verify: {
        ...SHOW_SYSCTL,
        expect: "It is 1, and arping from a neighbour is answered by one MAC.",
      },
    },
    isCauseOf: (effect) => affected.includes(effect.anchor ?? ""),
  };
}

function suspectFromSymptoms(
  { snapshot, suspect }: RuleContext,
  announcer?: Citation,
  lax?: LaxArp,
): void {
  const telling = reported(snapshot, "several-arp-replies");
  const vague = announcer ? reported(snapshot, "connections-reset", "intermittent") : [];
  const ipvs = ipvsInUse(snapshot);
  const byBgpOnly = snapshot.facts("advertisement").length > 0 && !layer2Announcer(snapshot);
  if (byBgpOnly || (telling.length + vague.length === 0 && !(ipvs && announcer && lax))) return;

  suspect({
    strength: raised("weak", telling.length > 0, ipvs, lax),
    why: "In IPVS mode without strictARP, every node answers ARP for a layer-2 load-balancer address, and connections break whenever a neighbour switches between them.",
    collect: [SHOW_SYSCTL, proxyConfiguration(snapshot)],
    evidence: [
      ...telling,
      ...vague,
      ...(lax?.evidence ?? []),
      ...[announcer, ipvs].filter(isDefined),
    ],
  });
}
