import { getServices, ran } from "../support/pastes.ts";
import { ruleTable } from "../support/rule-table.ts";

const dns = "kube-system kube-dns ClusterIP 10.70.0.10 <none> 53/UDP,53/TCP";
const kubelet = (ip: string) =>
  ran(
    "cat /var/lib/kubelet/config.yaml",
    `apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nclusterDNS:\n- ${ip}`,
    "rack-1",
  );
const inPod = (ip: string, search = "shop.svc.cluster.local svc.cluster.local cluster.local") =>
  ran("kubectl exec cart -- cat /etc/resolv.conf", `nameserver ${ip}\nsearch ${search}`);

ruleTable("cluster-dns-mismatch", {
  fires: [
    {
      name: "the kubelet's file",
      input: getServices(dns) + kubelet("10.96.0.10"),
      nodes: ["rack-1"],
      mentions: ["10.96.0.10", "10.70.0.10"],
      fix: ["clusterDNS"],
    },
    {
      name: "a pod's resolv.conf",
      input: getServices(dns) + inPod("10.96.0.10"),
      confidence: "confirmed",
    },
    {
      name: "the Service as kube-proxy's rules show it",
      input:
        inPod("10.96.0.10") +
        ran(
          "iptables-save | grep kube-dns",
          '-A KUBE-SERVICES -d 10.70.0.10/32 -p udp -m comment --comment "kube-system/kube-dns:dns cluster IP" -m udp --dport 53 -j KUBE-SVC-TCOU7JCQXEZGVUNU',
          "rack-1",
        ),
    },
    {
      name: "no setting",
      input:
        getServices(dns) +
        ran(
          "journalctl -u kubelet | tail -1",
          'Mar 04 11:02:17 rack-1 kubelet[9]: kubelet does not have ClusterDNS IP configured and cannot create Pod using "ClusterFirst" policy.',
          "rack-1",
        ),
    },
  ],
  leads: [
    {
      name: "an address outside the Service range",
      input: ran("kubeadm init --service-cidr=10.70.0.0/16", "", "rack-1") + inPod("10.96.0.10"),
    },
  ],
  quiet: [
    { name: "they agree", input: getServices(dns) + kubelet("10.70.0.10") + inPod("10.70.0.10") },
    { name: "a node-local cache", input: getServices(dns) + kubelet("169.254.25.10") },
    {
      name: "a second DNS Service",
      input: getServices(dns, "dns cache ClusterIP 10.70.0.53 <none> 53/UDP") + inPod("10.70.0.53"),
    },
    {
      name: "a pod with the node's servers",
      input: getServices(dns) + inPod("172.30.0.2", "corp.example"),
    },
    { name: "the other family", input: getServices(dns) + inPod("fd00:70::a") },
  ],
});
