import { type Plugin, setVariable, traits } from "./plugin.ts";

/** Where the AWS plugin marks what pods send out of the VPC, so that it leaves by the first card. */
export const AWS_MARKING_CHAIN = "AWS-CONNMARK-CHAIN-0";

export const aws: Plugin<"aws"> = {
  name: "aws",
  title: "the AWS VPC CNI",
  words: null,
  agents: /^aws-node$/,
  pods: ["aws-node"],
  hostPods: ["aws-node"],
  namespace: null,
  signs: /^eni[0-9a-f]{8}/,
  // A firewall rule for "eni+" is tried with "eni0".
  // A pod with a security group of its own has a "vlan" device.
  devices: { pod: /^(eni([0-9a-f]{8}|0$)|vlan[0-9a-f]{11}$)/ },
  tunnels: [],
  configuredTunnel: null,
  ports: [],
  podRangeSettings: [],
  chains: null,
  rank: 3,
  embeds: [],
  ...traits("routedByCloud"),
  setups: [
    {
      agent: { namespace: "kube-system", name: "aws-node", selector: "k8s-app=aws-node" },
      masquerade: (_, agent) => [
        setVariable(agent, "aws-node", "AWS_VPC_K8S_CNI_EXTERNALSNAT", "false"),
      ],
      unmasqueraded: (range = "SERVICE_CIDR", agent) => [
        setVariable(agent, "aws-node", "AWS_VPC_K8S_CNI_EXCLUDE_SNAT_CIDRS", range),
        { text: "If it lists other ranges already, keep them, with commas between." },
      ],
      mtu: ({ size }, agent) => [
        setVariable(agent, "aws-node", "AWS_VPC_ENI_MTU", String(size)),
        {
          text: "If POD_MTU is set there, give it the same value. If an add-on or Helm manages aws-node, put both under env in its values too.",
        },
      ],
    },
  ],
};
