import {
  type AddressPool,
  type Advertisement,
  type Assignment,
  assignments,
  cite,
  citeIf,
  type Fault,
  formatIp,
  inRange,
  isDefined,
  type JsonObject,
  type Listing,
  listOf,
  metalLb,
  metalLbIsAtLeast,
  metalLbNamespace,
  metalLbPools,
  pluginOf,
  qualifiedName,
  type Rule,
  type RuleContext,
  rangeOf,
  type Snapshot,
  sentences,
  serviceSubject,
  silence,
  speakers,
  UNNAMED_NAMESPACE,
  unique,
  verifyAnnounced,
  withKubectl,
} from "../kit/index.ts";

export const lbPoolNotAdvertised: Rule = {
  id: "lb-pool-not-advertised",
  title: "A MetalLB pool has no advertisement",
  page: {
    meaning:
      "From 0.13, MetalLB assigns addresses from an IPAddressPool, but announces them only if an L2Advertisement or a BGPAdvertisement covers the pool. Without one, a Service looks ready and works from the nodes, and nothing outside finds it.",
    established:
      "Complete lists of both kinds hold nothing that covers a pool in use. It is likely when only the layer-2 advertisements were shown, none covers the pool, and the address is said not to answer.",
    wrongWhen:
      "An advertisement that was not pasted may exist. One without a list of pools covers them all. The older ConfigMap and AddressPool formats need none, and Calico, Cilium or kube-router can announce addresses that MetalLB only assigns.",
    fix: "Create an L2Advertisement for the pool in MetalLB's namespace, or a BGPAdvertisement if it peers with routers.",
  },
  anchor: "the pool",
  needs: ["services"],
  variants: ["other-pool", "none"],
  cannotTell: (snapshot) => {
    return metalLb(snapshot) && listings(snapshot).includes(undefined)
      ? "MetalLB's advertisements were not listed."
      : undefined;
  },

  check(context) {
    const { snapshot } = context;
    const pools = metalLbPools(snapshot);
    const needsNone =
      metalLbIsAtLeast(snapshot, "0.13") === false ||
      (pools.length > 0 && pools.every(({ protocol }) => protocol));
    if (needsNone || announcedByPlugin(snapshot)) return;

    const advertisements = snapshot.facts("advertisement");
    const bare = pools.filter(
      (pool) => !pool.protocol && !advertisements.some((each) => mayCover(each, pool)),
    );
    for (const pool of bare) judge(context, pool, bare.length === pools.length);
    const installed = metalLb(snapshot) ?? listings(snapshot)[0];
    if (installed && pools.length + advertisements.length === 0) judge(context, undefined, true);
  },
};

/** The complete lists of layer-2 and of BGP advertisements. */
function listings(snapshot: Snapshot): (Listing | undefined)[] {
  return (["l2-advertisements", "bgp-advertisements"] as const).map((kind) => {
    const inCurrent =
      snapshot.listing("address-pools", { namespace: UNNAMED_NAMESPACE }) &&
      snapshot.facts("address-pool").length > 0;
    return snapshot.listing(kind, {
      namespace: inCurrent ? UNNAMED_NAMESPACE : metalLbNamespace(snapshot),
    });
  });
}

function mayCover({ pools, selectsPools, namespace }: Advertisement, pool: AddressPool): boolean {
  // MetalLB reads only its own namespace.
  if (namespace && pool.namespace && namespace !== pool.namespace) return false;
  return (
    pools === undefined || pools.length === 0 || selectsPools === true || pools.includes(pool.name)
  );
}

function announcedByPlugin(snapshot: Snapshot): boolean {
  const speaksBgp = pluginOf(snapshot)?.speaksBgp ?? false;
  const podsListed =
    snapshot.listing("pods", { namespace: metalLbNamespace(snapshot) }) !== undefined;
  return speaksBgp && podsListed && speakers(snapshot).length === 0;
}

function drawnFrom(
  snapshot: Snapshot,
  pool: AddressPool | undefined,
  isAnyPool: boolean,
): readonly Assignment[] {
  const ranges = pool?.ranges?.map(({ value }) => ("length" in value ? rangeOf(value) : value));
  if (!ranges) return isAnyPool ? assignments(snapshot) : [];
  return assignments(snapshot).filter(({ value }) => ranges.some((range) => inRange(range, value)));
}

function judge(context: RuleContext, pool: AddressPool | undefined, noneCovered: boolean): void {
  const { snapshot } = context;
  const [layer2, bgp] = listings(snapshot);
  const assigned = drawnFrom(snapshot, pool, noneCovered);
  const symptoms = silence(snapshot);
  const inUse = assigned.length > 0 || (noneCovered && symptoms.length > 0);

  const announced = noneCovered && snapshot.messages("metallb-announcing").length > 0;
  const showsLayer2 =
    layer2 !== undefined ||
    snapshot.facts("advertisement").some(({ protocol }) => protocol === "layer2");
  const established = (layer2 && bgp) || (showsLayer2 && symptoms.length > 0 && !announced);

  if (established && inUse) context.report(faultOf(snapshot, pool, assigned));
  else if (established && pool) {
    context.latent(
      anchorOf(pool),
      `Nothing advertises the pool ${pool.name}, so an address taken from it will not answer.`,
      [cite(pool)],
    );
  } else if (!announced && (symptoms.length > 0 || (showsLayer2 && inUse))) {
    context.suspect({
      strength: pool ? "compelling" : "moderate",
      why: `MetalLB announces an address only if an advertisement covers its pool, and none was shown${pool ? ` for ${pool.name}` : ""}.`,
      collect: [
        withKubectl("kubectl get ipaddresspools,l2advertisements,bgpadvertisements -A -o yaml"),
      ],
      evidence: [...citeIf(pool), ...symptoms],
    });
  }
}

function anchorOf(pool: AddressPool | undefined): string | null {
  return pool ? `ipaddresspool/${pool.name}` : null;
}

function faultOf(
  snapshot: Snapshot,
  pool: AddressPool | undefined,
  assigned: readonly Assignment[],
): Fault {
  const [layer2, bgp] = listings(snapshot);
  const others = snapshot.facts("advertisement");
  const addresses = unique(assigned.map(({ value }) => formatIp(value)));
  const services = unique(assigned.map(({ service }) => service).filter(isDefined));
  const name = pool ? `the pool ${pool.name}` : "its pool";
  const described = others.map(
    (each) => `${qualifiedName(each)} (for ${listOf(each.pools ?? []) || "its own namespace"})`,
  );

  return {
    anchor: anchorOf(pool),
    variant: others.length > 0 ? "other-pool" : "none",
    severity: "error",
    confidence: layer2 && bgp ? "confirmed" : "likely",
    title: `MetalLB does not announce ${listOf(addresses, 2) || "its addresses"}, because nothing advertises ${name}`,
    summary: sentences(
      `No L2Advertisement ${bgp ? "or BGPAdvertisement " : ""}covers ${name}${others.length > 0 ? `: there is only ${listOf(described)}` : ""}.`,
      `MetalLB still assigns ${listOf(addresses) || "addresses"}${services.length > 0 ? ` to ${listOf(services.map(qualifiedName))}` : ""}, but no speaker answers ARP or sends a route.`,
      "It works from the nodes, where kube-proxy intercepts the traffic, and from nowhere else.",
      !bgp && "The BGPAdvertisements were not listed.",
    ),
    nodes: [],
    subjects: [
      anchorOf(pool),
      ...addresses.slice(0, 10),
      ...services.slice(0, 10).map(serviceSubject),
    ].filter((each) => each !== null),
    evidence: [
      ...citeIf(pool, "the pool"),
      ...others.slice(0, 3).map((each) => cite(each, "it does not cover the pool")),
      ...citeIf(layer2, "all the L2Advertisements"),
      ...citeIf(bgp, "all the BGPAdvertisements"),
      ...citeIf(assigned[0], "assigned, but not announced"),
      ...silence(snapshot),
    ],
    fix: {
      steps: [
        {
          text: "Apply this advertisement. If MetalLB peers with routers, make it a BGPAdvertisement.",
          snippet: advertisementFor(pool, metalLbNamespace(snapshot)),
        },
      ],
      verify: verifyAnnounced(assigned[0]),
    },
  };
}

function advertisementFor(pool: AddressPool | undefined, namespace: string): JsonObject {
  return {
    apiVersion: "metallb.io/v1beta1",
    kind: "L2Advertisement",
    metadata: { name: pool?.name ?? "all-pools", namespace },
    spec: pool && { ipAddressPools: [pool.name] },
  };
}
