import {
  type Assignment,
  agree,
  assignments,
  citeIf,
  type Fault,
  formatIp,
  groupBy,
  installer,
  isDefined,
  type KubeNode,
  listOf,
  metalLb,
  metalLbIsAtLeast,
  metalLbNamespace,
  metalLbSetting,
  oneOf,
  placement,
  qualifiedName,
  type Rule,
  type RuleContext,
  type Snapshot,
  sentences,
  serviceSubject,
  settingAnchor,
  sh,
  silence,
  speakers,
  unique,
  verifyAnnounced,
  withKubectl,
} from "../kit/index.ts";

const LABEL = "node.kubernetes.io/exclude-from-external-load-balancers";

export const lbNodesExcluded: Rule = {
  id: "lb-nodes-excluded",
  title: "Every node that could announce an address is excluded from load balancers",
  page: {
    meaning: `From 0.14, MetalLB does not announce from a node with the label \`${LABEL}\`, whatever its value. kubeadm and Talos put it on control-plane nodes, so on a cluster without workers, addresses are assigned and never answer.`,
    established:
      "MetalLB has assigned an address, and the label is on every Ready node that runs a speaker, or, under the Local traffic policy, on every node with one of the Service's pods.",
    wrongWhen:
      "One unlabelled node is enough to announce. Releases before 0.14 ignore the label, and so does a speaker with `--ignore-exclude-lb`. When the speaker's arguments were not captured, the finding is only likely.",
    fix: "Remove the label, or set `speaker.ignoreExcludeLB=true` in the Helm chart.",
  },
  anchor: "the Service with the Local policy, else the label on all nodes",
  needs: ["nodes", "services", "pods"],
  variants: ["local-policy", "all-nodes"],

  check(context) {
    const { snapshot } = context;
    if (!metalLb(snapshot) || ignoresLabel(snapshot)) return;

    const candidates = announcers(snapshot);
    const assigned = assignments(snapshot);
    if (candidates?.length && candidates.every(isExcluded)) {
      if (assigned.length > 0 || silence(snapshot).length > 0)
        context.report(faultOf(snapshot, candidates, assigned, false));
      else
        context.latent(
          settingAnchor("excluded-nodes"),
          "Every node is excluded from load balancers, so MetalLB will announce no address.",
          labelsOf(candidates),
        );
      return;
    }

    const stranded = assigned.filter((assignment) =>
      localNodes(snapshot, assignment)?.every(isExcluded),
    );
    for (const ofService of groupBy(stranded, ({ service }) => service).values()) {
      const nodes = unique(ofService.flatMap((each) => localNodes(snapshot, each) ?? []));
      context.report(faultOf(snapshot, nodes, ofService, true));
    }
    if (stranded.length === 0) suspectExclusion(context);
  },
};

function isExcluded(node: KubeNode): boolean {
  return node.labels?.has(LABEL) ?? false;
}

function labelsOf(nodes: readonly KubeNode[]): Fault["evidence"] {
  return nodes
    .slice(0, 5)
    .flatMap((node) => citeIf(node.labels?.get(LABEL), `${node.name} is excluded`));
}

function ignoresLabel(snapshot: Snapshot): boolean {
  const flag = metalLbSetting(snapshot, "ignore-exclude-lb");
  if (flag) return flag.value !== "false";
  const honours = metalLbIsAtLeast(snapshot, "0.14");
  if (honours !== undefined) return !honours;
  const complains = snapshot.messages("metallb-no-eligible-node").length > 0;
  return !complains && snapshot.messages("metallb-announcing").length > 0;
}

/** Undefined unless all of them are known. */
function announcers(snapshot: Snapshot): KubeNode[] | undefined {
  const pods = snapshot.listing("pods", { namespace: metalLbNamespace(snapshot) })
    ? speakers(snapshot)
    : [];
  const placed = pods.map(({ node }) => node && snapshot.host(node.value)?.node);
  if (placed.length > 0 && placed.every(isDefined)) return unique(placed);
  return (
    snapshot.listing("nodes") &&
    snapshot.facts("node").filter(({ ready }) => ready?.value !== false)
  );
}

/** The only nodes that may announce a Service with the Local policy. */
function localNodes(snapshot: Snapshot, { service }: Assignment): KubeNode[] | undefined {
  if (service?.externalTrafficPolicy?.value !== "Local") return undefined;
  const { pods, whole } = placement(snapshot, service);
  const nodes = pods.map(({ host }) => host.node);
  return whole && nodes.length > 0 && nodes.every(isDefined) ? nodes : undefined;
}

function faultOf(
  snapshot: Snapshot,
  nodes: readonly KubeNode[],
  assigned: readonly Assignment[],
  local: boolean,
): Fault {
  const names = nodes.map(({ name }) => name);
  const addresses = unique(assigned.map(({ value }) => formatIp(value)));
  const services = unique(assigned.map(({ service }) => service).filter(isDefined));
  const version = snapshot
    .configs("metallb")
    .find((config) => config.version && config.whole)?.version;
  const [complaint] = snapshot.messages("metallb-no-eligible-node");

  return {
    anchor: local && services[0] ? serviceSubject(services[0]) : settingAnchor("excluded-nodes"),
    variant: local ? "local-policy" : "all-nodes",
    severity: "error",
    confidence: version || complaint ? "confirmed" : "likely",
    title: `MetalLB does not announce ${listOf(addresses, 2) || "its addresses"}, because the nodes that would do so are excluded from load balancers`,
    summary: sentences(
      `${listOf(names)} ${agree(names, "carries", "carry")} the label ${LABEL}, and from release 0.14 MetalLB does not announce from such a node.`,
      local
        ? "Under the Local traffic policy only a node with one of the Service's pods may announce, and no other has one."
        : "No other node can.",
      `So ${listOf(addresses) || "an address"}${services.length > 0 ? ` (${listOf(services.map(qualifiedName))})` : ""} is assigned and works from the nodes, but nothing outside the cluster finds it.`,
      !version && !complaint && "The speaker's release and arguments were not captured.",
    ),
    nodes: names,
    subjects: [LABEL, ...addresses.slice(0, 10), ...services.slice(0, 10).map(serviceSubject)],
    evidence: [
      ...labelsOf(nodes),
      ...citeIf(complaint, "the speaker's own reason"),
      ...citeIf(version, "this release honours the label"),
      ...citeIf(assigned[0], "assigned, but not announced"),
      ...silence(snapshot),
    ],
    fix: {
      ...oneOf(
        [
          {
            text: `Remove the label.${installer(snapshot)?.value === "talos" ? " Take it out of machine.nodeLabels too, or Talos puts it back." : " If the installer sets it, remove it there too."}`,
            command: names.map((name) => ({
              type: "label",
              target: { type: "Node", name },
              labels: [[LABEL, null]],
            })),
          },
        ],
        [
          {
            text: "Keep the label, and have the speaker ignore it: --ignore-exclude-lb, or this value in the Helm chart.",
            snippet: "speaker:\n  ignoreExcludeLB: true",
          },
        ],
      ),
      verify: verifyAnnounced(assigned[0]),
    },
  };
}

function suspectExclusion({ snapshot, suspect }: RuleContext): void {
  const nodes = snapshot.facts("node");
  const hasEligible = nodes.some((node) =>
    node.labels ? !isExcluded(node) : node.controlPlane === false,
  );
  const signs = [...citeIf(snapshot.messages("metallb-no-eligible-node")[0]), ...labelsOf(nodes)];
  const symptoms = silence(snapshot);
  if (hasEligible || signs.length + symptoms.length === 0) return;

  const noWorkers = nodes.length > 0 && nodes.every(({ controlPlane }) => controlPlane);
  suspect({
    strength: signs.length > 0 || noWorkers ? "compelling" : "moderate",
    why: `From 0.14, MetalLB announces nothing when every node has the label ${LABEL}, as control-plane nodes do.`,
    collect: [
      withKubectl("kubectl get nodes --show-labels"),
      withKubectl(sh`kubectl -n ${metalLbNamespace(snapshot)} get daemonsets -o yaml`),
    ],
    evidence: [...signs, ...symptoms],
  });
}
