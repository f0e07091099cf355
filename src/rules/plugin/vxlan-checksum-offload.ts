import {
  atLeast,
  cite,
  citeIf,
  clusterVersion,
  currentMessages,
  expectedOverlays,
  type Fault,
  formatIp,
  hostsAt,
  type Message,
  namesOf,
  networkPlugin,
  nodeNames,
  type Offload,
  pluginOf,
  type Rule,
  type RuleContext,
  reported,
  run,
  type Snapshot,
  sentences,
  sh,
} from "../kit/index.ts";

const FEATURE = "tx-checksum-ip-generic";
const VXLAN_PORTS = [8472, 4789];

export const vxlanChecksumOffload: Rule = {
  id: "vxlan-checksum-offload",
  title: "Checksum offload on the VXLAN device corrupts Service traffic",
  page: {
    meaning:
      "With some kernels and virtual network cards, a packet that is translated and then wrapped in VXLAN leaves with a wrong UDP checksum, and the receiving node discards it. Pod addresses work, since they need no translation. Service addresses time out, or connect after 63 seconds.",
    established:
      'Confirmed when the receiver logs "UDP: bad checksum" for the VXLAN port and the offload is on. Likely from that log line alone, or from the offload together with the 63-second delay, or with failing Service addresses on a release or kernel known for it.',
    wrongWhen:
      'The offload is on by default and mostly harmless. tcpdump on the sender prints "bad udp cksum" for healthy traffic, because the card fills the checksum in later.',
    fix: "Switch `tx-checksum-ip-generic` off on the VXLAN device of every node, with a udev rule so that it stays off when the device is made anew.",
  },
  anchor: null,
  needs: ["kernel-log"],

  check(context) {
    const { snapshot } = context;
    const offloads = snapshot.facts("offload").filter(({ feature, device }) => {
      return (
        (feature === FEATURE || feature === "tx-checksumming") &&
        /^(flannel(-v6)?\.\d|.*vxlan)/.test(device ?? "vxlan")
      );
    });
    const enabled = offloads
      .filter(({ on }) => on)
      .sort((a, b) => Number(b.feature === FEATURE) - Number(a.feature === FEATURE));
    if (offloads.length > 0 && enabled.length === 0) return;

    const logged = currentMessages(snapshot, "udp-bad-checksum").find(({ port = 0 }) =>
      VXLAN_PORTS.includes(port),
    );
    const isTypical = enabled.some(({ device }) => device) && showsPattern(snapshot);
    if (logged || isTypical) context.report(faultOf(snapshot, enabled, logged));
    else suspect(context, enabled[0]);
  },
};

function showsPattern(snapshot: Snapshot): boolean {
  if (reported(snapshot, "minute-long-delay", "offload-off-helps").length > 0) return true;

  const version = clusterVersion(snapshot)?.value ?? "";
  const isKnownRelease = atLeast(version, "1.16") === true && !atLeast(version, "1.19");
  const isKnownKernel = snapshot.facts("node").some(({ kernel }) => kernel?.value.includes(".el7"));
  return (
    (isKnownRelease || isKnownKernel) && snapshot.claims("service-ip-fails-pod-ip-works").length > 0
  );
}

function vxlanDevice(snapshot: Snapshot): string | undefined {
  const overlays = snapshot.hosts.flatMap((host) => expectedOverlays(snapshot, host));
  return overlays.find(({ name }) => name === "VXLAN")?.device;
}

function faultOf(
  snapshot: Snapshot,
  enabled: readonly Offload[],
  logged: Message | undefined,
): Fault {
  const device =
    enabled[0]?.device ??
    vxlanDevice(snapshot) ??
    (logged?.port === 4789 ? "vxlan.calico" : "flannel.1");
  const senders = logged?.otherIp === undefined ? [] : hostsAt(snapshot, logged.otherIp);
  const nodes = namesOf([
    ...enabled.map((offload) => ({ host: snapshot.hostOf(offload) })),
    ...senders,
  ]);

  return {
    anchor: null,
    severity: "error",
    confidence: logged && enabled.length > 0 ? "confirmed" : "likely",
    title: `Service traffic across nodes is lost, because checksum offload on ${device} corrupts it`,
    summary: sentences(
      `With ${FEATURE} on, a packet that kube-proxy has translated leaves ${device} with a wrong checksum on its VXLAN wrapper.`,
      logged?.otherIp !== undefined &&
        `The receiving node logs that it discards such packets from ${formatIp(logged.otherIp)}.`,
      "So a Service whose backend is on another node times out, or connects after 63 seconds, while the pod's own address works.",
    ),
    nodes,
    subjects: [device],
    evidence: [
      ...citeIf(logged, "the receiver discards the VXLAN packet"),
      ...enabled.slice(0, 4).map((offload) => cite(offload, "the checksum is left to the device")),
      ...reported(
        snapshot,
        "minute-long-delay",
        "offload-off-helps",
        "service-ip-fails-pod-ip-works",
      ),
    ],
    fix: {
      steps: [
        {
          text: "On every node, switch the offload off.",
          command: run`ethtool -K ${device} ${FEATURE} off`,
          nodes: nodeNames(snapshot),
        },
        {
          text: "The device is made anew at each boot, so repeat that from /etc/udev/rules.d/90-vxlan-offload.rules.",
          snippet: `SUBSYSTEM=="net", ACTION=="add", KERNEL==${JSON.stringify(device)}, RUN+="/usr/sbin/ethtool -K %k ${FEATURE} off"`,
        },
      ],
      verify: {
        on: "each node",
        command: sh`ethtool -k ${device} | grep ${FEATURE}`,
        expect: 'It says "off", and a Service with a backend on another node answers at once.',
      },
    },
  };
}

function suspect(context: RuleContext, enabled: Offload | undefined): void {
  const { snapshot } = context;
  const telling = reported(snapshot, "minute-long-delay", "offload-off-helps");
  const guests = reported(snapshot, "vmware-guests");
  const symptoms = [
    ...telling,
    ...reported(snapshot, "service-ip-fails-pod-ip-works", "only-on-pod-node"),
    ...(enabled || guests.length > 0
      ? reported(snapshot, "service-fails", "cross-node-fails", "dns-fails")
      : []),
  ];
  const device = enabled?.device ?? vxlanDevice(snapshot);
  const plugin = networkPlugin(snapshot)?.value;
  const devicesAreKnown = snapshot.hosts.some((host) => host.isNode && host.listing("links"));
  if (symptoms.length === 0 || pluginOf(snapshot)?.routedByCloud || (!device && devicesAreKnown))
    return;

  context.suspect({
    strength:
      telling.length > 0
        ? "compelling"
        : enabled
          ? "strong"
          : device || plugin === "flannel" || guests.length > 0
            ? "moderate"
            : "weak",
    why: "Over VXLAN, Service addresses that fail or take a minute while pod addresses work point to checksum offload.",
    collect: [
      { on: "the client's node", command: sh`ethtool -k ${device ?? "flannel.1"}` },
      { on: "the backend's node", command: "dmesg | grep 'bad checksum'" },
    ],
    evidence: [...citeIf(enabled), ...symptoms, ...guests],
  });
}
