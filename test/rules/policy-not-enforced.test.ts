import { getPods, ran } from "../support/pastes.ts";
import { documents, netpol, object } from "../support/policies.ts";
import { ruleTable } from "../support/rule-table.ts";

const table = ran(
  "kubectl -n mill get netpol",
  "NAME   POD-SELECTOR   AGE\nshut   <none>         2h",
);
const manifest = documents(netpol("mill/shut", {}));
const flannel = "kube-flannel kube-flannel-ds-6wq9c 192.168.4.2 rack-1";
const calicoInNftables =
  "table ip calico {\n\tchain filter-cali-tw-cali0123456789a {\n\t\tdrop\n\t}\n}";
const k3s = (...lines: string[]) => ran("cat /etc/rancher/k3s/config.yaml", lines.join("\n"));

function awsNode(enabled: boolean) {
  const agent = {
    name: "aws-eks-nodeagent",
    image: "amazon/aws-network-policy-agent:v1.1.6",
    args: [`--enable-network-policy=${enabled}`],
  };
  const spec = { template: { spec: { containers: [agent] } } };
  return documents(object("apps/v1", "DaemonSet", "kube-system/aws-node", spec));
}

ruleTable("policy-not-enforced", {
  fires: [
    { name: "flannel, in tables", input: table + getPods([flannel]), variant: "flannel" },
    {
      name: "the AWS plugin, in manifests",
      input: { "shut.yaml": manifest, "aws-node.yaml": awsNode(false) },
      variant: "aws",
      fix: ["enableNetworkPolicy"],
    },
    { name: "k3s's setting", input: table + k3s("disable-network-policy: true"), variant: "k3s" },
  ],
  leads: [
    {
      name: "flannel, in a filtered list",
      input: `My network policy has no effect.\n\n${table}${getPods([flannel], "| grep flannel")}`,
    },
  ],
  quiet: [
    { name: "no policy", input: getPods([flannel]) },
    {
      name: "Calico beside flannel",
      input: table + getPods([flannel, "kube-system calico-node-x7k2p 192.168.4.2 rack-1"]),
    },
    {
      name: "Calico's chains in nftables beside flannel",
      input: table + getPods([flannel]) + ran("nft list ruleset", calicoInNftables),
    },
    { name: "Canal", input: table + getPods(["kube-system canal-x7k2p 192.168.4.2 rack-1"]) },
    { name: "k3s's own controller", input: table + k3s("flannel-backend: vxlan") },
    {
      name: "k3s with another plugin",
      input: table + k3s("flannel-backend: none", "disable-network-policy: true"),
    },
    {
      name: "the AWS plugin with enforcement on",
      input: { "shut.yaml": manifest, "ds.yaml": awsNode(true) },
    },
  ],
});
