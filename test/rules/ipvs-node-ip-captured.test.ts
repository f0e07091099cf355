import { ruleTable } from "../support/rule-table.ts";
import {
  API_SERVICE,
  addresses,
  IPVS,
  ipvsadm,
  nodes,
  proxyConfig,
  run,
  services,
  TWO_NODES,
  webService,
} from "./proxy-pastes.ts";

const onNodeAddress = services("web ClusterIP 10.96.7.7 10.5.0.1 80/TCP");
const k3s = (
  flags,
) => `curl -sfL https://get.k3s.io | sh -s - server --node-ip=10.5.0.1 --kube-proxy-arg=proxy-mode=ipvs ${flags}

curl -sfL https://get.k3s.io | sh -s - agent --server https://10.5.0.1:6443 --node-ip=10.5.0.2 --kube-proxy-arg=proxy-mode=ipvs
`;

ruleTable("ipvs-node-ip-captured", {
  fires: [
    {
      name: "the kubernetes Service's real server is bound",
      input:
        ipvsadm("elm", { "10.96.0.1:443": ["10.5.0.1:6443"] }) +
        addresses("elm", "eth0 10.5.0.2/24", "kube-ipvs0 10.5.0.1/32"),
      nodes: ["elm"],
    },
    {
      name: "nothing else shows that the address's owner is a node",
      input:
        addresses("oak", "eth0 10.5.0.1/24") +
        addresses("elm", "eth0 10.5.0.2/24", "kube-ipvs0 10.5.0.1/32"),
      nodes: ["elm"],
    },
    {
      name: "the peer is shown only after the repair",
      input: `${IPVS}${TWO_NODES}${onNodeAddress}\nReinstalled without that Service:\n\n${addresses("elm", "eth0 10.5.0.2/24", "kube-ipvs0 10.96.0.1/32")}`,
      mentions: ["elm"],
      confidence: "likely",
    },
    {
      name: "the machines have /32 addresses",
      input:
        addresses("oak", "eth0 10.5.0.1/32", "kube-ipvs0 10.96.0.1/32") +
        addresses("elm", "eth0 10.5.0.2/32", "kube-ipvs0 10.5.0.1/32"),
      nodes: ["elm"],
    },

    {
      name: "KubeKey's inventory has the address, and IPVS is its default",
      input:
        run(
          "desk",
          "cat config-sample.yaml",
          `apiVersion: kubekey.kubesphere.io/v1alpha2
kind: Cluster
spec:
  hosts:
  - {name: oak, address: 10.5.0.1}
  - {name: elm, address: 10.5.0.2}`,
        ) + services("web LoadBalancer 10.96.7.7 10.5.0.1 80:30080/TCP"),
      mentions: ["the node address 10.5.0.1"],
    },
    {
      name: "a kubeconfig names the bound address",
      input:
        addresses("elm", "eth0 10.5.0.2/24", "kube-ipvs0 10.5.0.100/32") +
        run(
          "elm",
          "grep server /etc/kubernetes/kubelet.conf",
          "    server: https://10.5.0.100:6443",
        ),
      nodes: ["elm"],
      mentions: ["10.5.0.100"],
    },
    {
      name: "kube-vip's control-plane address is bound",
      input:
        run("oak", "kube-vip manifest pod --address 10.5.0.100 --controlplane", "") +
        addresses("elm", "eth0 10.5.0.2/24", "kube-ipvs0 10.5.0.100/32"),
      mentions: ["10.5.0.100"],
    },

    {
      name: "a peer's address is on kube-ipvs0",
      input: TWO_NODES + addresses("elm", "eth0 10.5.0.2/24", "kube-ipvs0 10.5.0.1/32"),
      nodes: ["elm"],
      mentions: ["10.5.0.1", "oak"],
      confidence: "confirmed",
    },
    {
      name: "a cut-off node is given back the apiserver's address, and loses its stale kube-proxy",
      input:
        nodes(["ash 10.5.0.1", "elm 10.5.0.2", "oak 10.5.0.3"]) +
        services("web ClusterIP 10.96.7.7 10.5.0.1,10.5.0.3 80/TCP") +
        ipvsadm("elm", { "10.96.0.1:443": ["10.5.0.3:6443"] }) +
        addresses("elm", "eth0 10.5.0.2/24", "kube-ipvs0 10.5.0.1/32", "kube-ipvs0 10.5.0.3/32"),
      fix: ["ip addr del 10.5.0.3/32 dev kube-ipvs0", "crictl stop", "ip neigh flush all"],
    },
    {
      name: "the same over IPv6",
      input:
        nodes(["oak fd05::1", "elm fd05::2"]) +
        addresses("elm", "eth0 fd05::2/64", "kube-ipvs0 fd05:0::1/128"),
      mentions: ["fd05::1"],
      fix: ["fd05::1/128"],
    },
    {
      name: "the address that refuses the kubelet is in the local table",
      input:
        run(
          "elm",
          "ip route show table local",
          "local 10.5.0.9 dev kube-ipvs0 proto kernel scope host src 10.5.0.9",
        ) +
        run(
          "elm",
          "journalctl -u kubelet",
          "Mar 10 08:00:00 elm kubelet[9]: dial tcp 10.5.0.9:6443: connect: connection refused",
        ),
      mentions: ["10.5.0.9"],
    },
    {
      name: "a virtual server stands on a peer's address",
      input: TWO_NODES + ipvsadm("elm", { ...API_SERVICE, "10.5.0.1:80": ["10.244.1.5:80"] }),
      nodes: ["elm"],
    },
    {
      name: "a Service lists a node's address",
      input: TWO_NODES + onNodeAddress + IPVS,
      mentions: ["shop/web"],
      confidence: "likely",
      fix: ["patch service web"],
    },
    {
      name: "k3s is installed with its defaults",
      input: k3s(""),
      fix: ["- servicelb", "systemctl restart k3s"],
      confidence: "likely",
    },
  ],
  leads: [
    {
      name: "only the story is told",
      input:
        "We use IPVS mode. After I created a LoadBalancer Service, every worker became NotReady.",
    },
  ],
  latent: [{ name: "Traefik is gone but ServiceLB is on", input: k3s("--disable traefik") }],
  quiet: [
    {
      name: "IPVS is only being thought of",
      input: `I am thinking about IPVS.\n\n${TWO_NODES}${services("web LoadBalancer 10.96.7.7 10.5.0.1 80:30080/TCP")}`,
    },

    {
      name: "the report names two modes",
      input: `IPVS came up at lunch. Our kube-proxy is in iptables mode.\n${TWO_NODES}${onNodeAddress}`,
    },
    { name: "ServiceLB is off", input: k3s("--disable servicelb") },
    { name: "iptables mode", input: TWO_NODES + onNodeAddress + proxyConfig("mode: iptables") },
    {
      name: "ipMode is Proxy",
      input: TWO_NODES + IPVS + webService({}, [{ ip: "10.5.0.1", ipMode: "Proxy" }]),
    },
    {
      name: "kube-vip holds a Service address on the leader's card",
      input:
        TWO_NODES +
        addresses("oak", "eth0 10.5.0.1/24", "eth0 10.5.0.50/32") +
        addresses("elm", "eth0 10.5.0.2/24", "kube-ipvs0 10.5.0.50/32"),
    },
    {
      name: "a NodePort on the node's own address",
      input: TWO_NODES + ipvsadm("elm", { ...API_SERVICE, "10.5.0.2:30080": ["10.244.1.5:80"] }),
    },
  ],
});
