import {
  AWS_MARKING_CHAIN,
  type Check,
  cite,
  type Fault,
  type FixStep,
  formatNetwork,
  namesOf,
  type RuleContext,
  run,
  sentences,
  serviceRanges,
  setPluginSetting,
  straysOn,
  whereOf,
  withEffect,
} from "../../kit/index.ts";

/** The plugin marks a packet before kube-proxy has turned a Service's address into a pod's. */
export function earlyMarkFault({ snapshot, unexplained }: RuleContext): Fault | undefined {
  const strays = (check: Check, node: string) =>
    check.service !== undefined && straysOn(check, [node]);
  const marking = snapshot.hosts.flatMap((host) => {
    const newer = host.facts("firewall-table").filter((table) => table.isNewerThanProxy);
    const [chain] = newer.flatMap((table) => table.chain(AWS_MARKING_CHAIN) ?? []);
    return chain ? { host, chain } : [];
  });
  const broken = marking.filter(({ host }) =>
    unexplained.some((check) => strays(check, host.name)),
  );
  if (broken.length === 0) return undefined;

  const nodes = namesOf(broken);
  const range = serviceRanges(snapshot).find(({ value }) => typeof value.ip === "number")?.value;
  const excluded = range && formatNetwork(range);
  const otherwise = "Exclude the Service range from the plugin's SNAT.";
  const [steps = []] = setPluginSetting(snapshot, {
    key: "unmasqueraded",
    value: excluded,
    otherwise,
  });

  return {
    anchor: null,
    variant: "card-mark",
    severity: "critical",
    confidence: "confirmed",
    title: `On ${whereOf(broken)}, pods of further cards cannot reach Services on other nodes`,
    summary: sentences(
      "kube-proxy is in nftables mode, and the AWS plugin's NAT chain is the newer, so it runs first.",
      "It takes a Service's address for one outside the VPC, and marks the packet to leave by the first card.",
      "The cloud's network drops what a card sends from another's address.",
    ),
    nodes,
    subjects: excluded ? [excluded] : [],
    evidence: broken.slice(0, 4).map(({ chain }) => {
      return cite(chain.locate(chain.rules.length - 1), "marks all that is not for the VPC");
    }),
    fix: { steps: excluded ? withException(steps, excluded, namesOf(marking)) : steps },
    explains: (check) => nodes.some((node) => strays(check, node)),
  };
}

function withException(
  steps: readonly FixStep[],
  range: string,
  nodes: readonly string[],
): FixStep[] {
  const command = [run`iptables -t nat -I ${AWS_MARKING_CHAIN} -d ${range} -j RETURN`];
  return withEffect(
    steps,
    ...nodes.map((node) => ({ type: "node-command", node, command }) as const),
  );
}
