import { getManifest, getPods, ran } from "../support/pastes.ts";
import { ruleTable } from "../support/rule-table.ts";
import { kubectl, on } from "./network-samples.ts";

const proxy = (range: string, more = "") =>
  ran(
    "cat /var/lib/kube-proxy/config.conf",
    `apiVersion: kubeproxy.config.k8s.io/v1alpha1\nkind: KubeProxyConfiguration\nclusterCIDR: ${range}\n${more}`,
    "rack-1",
  );
const pool = (range: string) =>
  getManifest(
    "ippool main",
    `apiVersion: crd.projectcalico.org/v1\nkind: IPPool\nmetadata:\n  name: main\nspec:\n  cidr: ${range}`,
  );
const subnetEnv = (subnet: string) =>
  ran(
    "cat /run/flannel/subnet.env",
    `FLANNEL_NETWORK=10.244.0.0/16\nFLANNEL_SUBNET=${subnet}\nFLANNEL_MTU=1450`,
    "rack-1",
  );
const dns = (ip: string) => getPods([`kube-system coredns-6d9f7c5b44-x7k2p ${ip} rack-1`]);

ruleTable("cluster-cidr-mismatch", {
  fires: [
    {
      name: "flannel's subnet is outside its network",
      input: subnetEnv("10.60.1.1/24"),
      mentions: ["10.244.0.0/16", "10.60.1.0/24"],
      nodes: ["rack-1"],
    },
    {
      name: "flannel's complaint",
      input:
        ran(
          "kubectl -n kube-flannel logs kube-flannel-ds-x7k2p",
          'E0304 11:02:17.000001       1 main.go:332] Error registering network: failed to acquire lease: subnet "10.244.0.0/16" specified in the flannel net config doesn\'t contain "10.60.0.0/24" PodCIDR of the "rack-1" node.',
        ) + ran("kubeadm init --pod-network-cidr=10.60.0.0/16", "", "rack-1"),
      fix: ["10.60.0.0/16"],
    },
    {
      name: "kube-proxy against Calico's pool",
      input: proxy("10.244.0.0/16") + pool("10.60.0.0/16"),
      mentions: ["10.244.0.0/16", "10.60.0.0/16"],
      severity: "warning",
    },
    {
      name: "the masquerade rule against a pod",
      input:
        dns("10.60.1.3") +
        ran(
          "iptables-save | grep 10.70.0.10",
          "-A KUBE-SVC-TCOU7JCQXEZGVUNU ! -s 10.244.0.0/16 -d 10.70.0.10/32 -p udp -m udp --dport 53 -j KUBE-MARK-MASQ",
          "rack-1",
        ),
      mentions: ["10.60.1.3"],
    },
    {
      name: "kubeadm's range, given in a sentence",
      input: `Set up with \`kubeadm init --pod-network-cidr=10.60.0.0/16\`.\n\n${getManifest("cm kube-flannel-cfg", 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: kube-flannel-cfg\ndata:\n  net-conf.json: |\n    {"Network": "10.244.0.0/16", "Backend": {"Type": "vxlan"}}')}`,
      confidence: "likely",
    },
    {
      name: "podCIDRs without the names of their Nodes",
      input:
        on("elm", "cat /run/flannel/subnet.env", "FLANNEL_NETWORK=10.244.0.0/16") +
        kubectl("get nodes -o jsonpath={.items[*].spec.podCIDR}", "10.50.0.0/24 10.50.1.0/24"),
      mentions: ["10.50.0.0/24"],
    },
  ],
  leads: [
    {
      name: "kubeadm against Calico's pool",
      input:
        ran("kubeadm init --pod-network-cidr=10.244.0.0/16", "", "rack-1") + pool("10.60.0.0/16"),
    },
  ],
  quiet: [
    { name: "flannel agrees", input: subnetEnv("10.244.1.1/24") },
    {
      name: "a pool within the range",
      input: proxy("10.60.0.0/14") + pool("10.60.0.0/16") + dns("10.60.1.3"),
    },
    { name: "no range at all", input: proxy('""') + dns("10.60.1.3") },
    {
      name: "another way to detect pods",
      input: proxy("10.244.0.0/16", "detectLocalMode: NodeCIDR") + dns("10.60.1.3"),
    },
    {
      name: "a pod that may be on the host's network",
      input: proxy("10.60.0.0/16") + getPods(["ops exporter-x7k2p 172.30.4.11 rack-1"]),
    },
  ],
});
