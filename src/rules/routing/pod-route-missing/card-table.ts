import {
  cardAddresses,
  cite,
  citeIf,
  contains,
  count,
  type FixStep,
  familyOf,
  formatIp,
  isDefined,
  type NodeFault,
  namesOf,
  oneOf,
  plainDevice,
  plainName,
  restartPlugin,
  run,
  type Snapshot,
  sentences,
  sh,
  straysOn,
  type UnroutedPod,
  unique,
  uniqueBy,
  whereOf,
} from "../../kit/index.ts";

const KEEP_ROUTES: FixStep = {
  text: "If the routes go again, keep NetworkManager or systemd-networkd from managing the further cards.",
  effect: [],
};

/** Undefined unless the card is on the subnet of the first card's gateway, and so shares it. */
function addRoutes({ host, address, card }: UnroutedPod): FixStep | undefined {
  const device = plainDevice(card.device);
  const gateways = host.facts("route").flatMap(({ to, nextHops }) => {
    return to.length === 0 ? (nextHops[0]?.via ?? []) : [];
  });
  const subnets = cardAddresses(host).filter((each) => each.device === device);
  const gateway = gateways.find((ip) => {
    return subnets.some((subnet) => contains(subnet, ip) && contains(subnet, address.value));
  });
  if (!device || gateway === undefined || !host.named) return undefined;

  const via = formatIp(gateway);
  const place = ["dev", device, "table", plainName(card.table)];
  return {
    text: `On ${host.name}, put the routes of ${device} back.`,
    command: [
      run`ip route replace ${via} ${place}`,
      run`ip route replace default via ${via} ${place}`,
    ],
    nodes: [host.name],
  };
}

export function cardTableFault(
  snapshot: Snapshot,
  first: UnroutedPod,
  pods: readonly UnroutedPod[],
): NodeFault {
  const { host, address, card } = first;
  const nodes = namesOf(pods);
  const name = card.device ?? "a further card";
  const listing = host.listing("routes", { family: familyOf(address.value), table: card.table });
  const why = "That sets up each card's table again.";
  const restart = restartPlugin(snapshot, why, host.named ? nodes : []);
  const steps = uniqueBy(pods, (pod) => `${pod.host.name} ${pod.card.table}`).map(addRoutes);
  const byHand = steps.every(isDefined) ? steps : undefined;

  return {
    variant: "card-table",
    severity: "critical",
    confidence: "confirmed",
    title: `On ${whereOf(pods)}, the pods of ${name} have no route out of that card`,
    summary: sentences(
      `A routing rule on ${host.name} sends packets from ${formatIp(address.value)} to table ${card.table}, which has no default route.`,
      "They leave by the first card instead, and the cloud's network drops what a card sends from another's address.",
      `This cuts off ${count(pods.length, "pod")} from other nodes, while pods of the first card work.`,
      "A card's routes vanish when it goes down or the network is restarted.",
    ),
    nodes,
    subjects: unique(pods.map((pod) => pod.card.device ?? `table ${pod.card.table}`)),
    evidence: [
      cite(card.rule, `chooses table ${card.table}`),
      ...citeIf(
        listing,
        `the routes of ${host.name} start here, and table ${card.table} has no default route`,
      ),
      cite(address, `a pod of ${name}`),
    ],
    fix: {
      ...oneOf(byHand && [...byHand, KEEP_ROUTES], [...restart, KEEP_ROUTES]),
      verify: {
        on: host.name,
        command: sh`ip route show table ${card.table}`,
        expect: `It has a default route by ${name}.`,
      },
    },
    explains: (check) => straysOn(check, nodes),
  };
}
