import { columns, getPods, getServices, ran } from "../support/pastes.ts";
import { ruleTable } from "../support/rule-table.ts";

const traefik = "kube-system traefik LoadBalancer 10.43.5.5 172.30.4.11 80:30080/TCP,443:30443/TCP";
const k3s = ran(
  "kubectl get nodes",
  columns("NAME STATUS ROLES AGE VERSION", "rack-1 Ready control-plane 9d v1.29.3+k3s1"),
);
const refusal =
  "  Warning  FailedScheduling  12s  default-scheduler  0/1 nodes are available: 1 node(s) didn't have free ports for the requested pod ports.";
const listener = (process: string, address = "0.0.0.0:30080") =>
  ran(
    "sudo ss -lntp",
    `State  Recv-Q Send-Q Local Address:Port Peer Address:Port Process\nLISTEN 0      511    ${address}      0.0.0.0:*     users:(("${process}",pid=812,fd=6))`,
    "rack-1",
  );

ruleTable("hostport-conflict", {
  fires: [
    {
      name: "a Pending ServiceLB pod",
      input:
        getServices(traefik, "web front LoadBalancer 10.43.5.9 <pending> 443:31443/TCP") +
        getPods(["kube-system svclb-front-1a2b3c4d-x7k2p <none> <none> Pending"]),
      mentions: ["web/front", "kube-system/traefik", "443/TCP"],
      fix: ["- traefik"],
    },
    {
      name: "only the Services, on k3s",
      input: k3s + getServices(traefik, "web front LoadBalancer 10.43.5.9 <pending> 80:31080/TCP"),
      confidence: "likely",
    },
    {
      name: "a pod that the scheduler refuses",
      input:
        getPods(["edge gate-6d9f7c5b44-x7k2p <none> <none> Pending"]) +
        ran("kubectl -n edge describe pod gate-6d9f7c5b44-x7k2p | tail -1", refusal),
      mentions: ["edge/gate"],
    },
    {
      name: "a node port over a host's listener",
      input: k3s + getServices(traefik) + listener("haproxy"),
      nodes: ["rack-1"],
      mentions: ["haproxy", "30080"],
    },
    {
      name: "a host port over a host's listener",
      input:
        listener("nginx", "0.0.0.0:80") +
        ran(
          "sudo iptables-save | grep 'dport 80 '",
          "-A CNI-DN-aaa -p tcp -m tcp --dport 80 -j DNAT --to-destination 10.42.0.7:80",
          "rack-1",
        ),
      mentions: ["nginx"],
    },
  ],
  leads: [
    { name: "the event alone", input: `My pod does not start.\n\n\`\`\`\n${refusal}\n\`\`\`\n` },
  ],
  quiet: [
    {
      name: "MetalLB has published the Service",
      input:
        getServices(traefik, "web front LoadBalancer 10.43.5.9 172.30.9.20 443:31443/TCP") +
        getPods([
          "kube-system svclb-front-1a2b3c4d-x7k2p <none> <none> Pending",
          "metallb-system speaker-x7k2p 172.30.4.11 rack-1",
        ]),
    },
    {
      name: "the same port over UDP",
      input: k3s + getServices(traefik, "web quic LoadBalancer 10.43.5.9 <pending> 443:31443/UDP"),
    },
    {
      name: "no ServiceLB",
      input: getServices(traefik, "web front LoadBalancer 10.43.5.9 <pending> 80:31080/TCP"),
    },
    {
      name: "kube-proxy reserves the port",
      input: k3s + getServices(traefik) + listener("kube-proxy"),
    },
    {
      name: "a loopback listener",
      input: k3s + getServices(traefik) + listener("nginx", "127.0.0.1:80"),
    },
  ],
});
