import { getPods, getServices, ran } from "../support/pastes.ts";
import { ruleTable } from "../support/rule-table.ts";
import { endpointsTable } from "../support/samples.ts";
import { kubectl, on } from "./network-samples.ts";

const flow = (to: string, answering: string, state = "[UNREPLIED] ") =>
  ran(
    "sudo conntrack -L -p udp | grep 8125",
    `udp      17 29 src=10.60.1.44 dst=${to} sport=41877 dport=8125 ${state}src=${answering} dst=10.60.1.44 sport=8125 dport=41877 mark=0 use=1`,
    "rack-1",
  );
const service = getServices("metrics statsd ClusterIP 10.70.9.31 <none> 8125/UDP");
const endpoints = ran("kubectl -n metrics get ep", endpointsTable({ statsd: "10.60.2.91:8125" }));
const portmap = (target: string) =>
  ran(
    "sudo iptables-save -t nat | grep 8125",
    `-A CNI-DN-0a1b2c3d4e5f60718293a -p udp -m udp --dport 8125 -j DNAT --to-destination ${target}:8125`,
    "rack-1",
  );

ruleTable("conntrack-stale-udp", {
  fires: [
    {
      name: "listed from kube-proxy's pod",
      input: [
        "$ kubectl get svc,ep game",
        "NAME           TYPE        CLUSTER-IP   EXTERNAL-IP   PORT(S)    AGE",
        "service/game   ClusterIP   10.96.7.7    <none>        7777/UDP   3d",
        "",
        "NAME             ENDPOINTS          AGE",
        "endpoints/game   10.244.1.44:7777   3d",
        "$ kubectl -n kube-system exec kube-proxy-8xk2d -- conntrack -L -p udp",
        "udp 17 29 src=10.244.2.9 dst=10.96.7.7 sport=40100 dport=7777 [UNREPLIED] src=10.244.1.39 dst=10.244.2.9 sport=7777 dport=40100 mark=0 use=1",
        "",
      ].join("\n"),
      mentions: ["10.244.1.39"],
    },
    {
      name: "a flow once answered by a DNS pod that is gone",
      input: `DNS lookups fail since the rollout.\n\n${kubectl("-n kube-system get svc kube-dns", "NAME       TYPE        CLUSTER-IP   EXTERNAL-IP   PORT(S)   AGE", "kube-dns   ClusterIP   10.96.0.10   <none>        53/UDP    9d")}${kubectl("-n kube-system get pods -l k8s-app=kube-dns -o wide", "NAME                       READY   STATUS    RESTARTS   AGE   IP          NODE", "coredns-6d4b75cb6d-x7k2p   1/1     Running   0          9m    10.50.0.8   oak")}${on("elm", "conntrack -L", "udp 17 178 src=10.50.1.5 dst=10.96.0.10 sport=41833 dport=53 src=10.50.0.3 dst=10.50.1.5 sport=53 dport=41833 [ASSURED] mark=0 use=1")}`,
      confidence: "likely",
    },
    {
      name: "a flow to a former endpoint",
      input: service + endpoints + flow("10.70.9.31", "10.60.2.57"),
      nodes: ["rack-1"],
      mentions: ["10.60.2.57", "10.60.2.91", "metrics/statsd"],
      fix: ["conntrack -D -p udp --orig-port-dst 8125 --reply-src 10.60.2.57"],
      confidence: "confirmed",
    },
    {
      name: "endpoints without their Service",
      input: endpoints + flow("10.70.9.31", "10.60.2.57"),
      confidence: "likely",
    },
    {
      name: "pods in place of endpoints",
      input:
        service +
        getPods(["metrics statsd-6d9f7c5b44-x7k2p 10.60.2.91 rack-2"], "| grep -E 'NAME|statsd'") +
        flow("10.70.9.31", "10.60.2.57"),
    },
    {
      name: "a flow that was never translated",
      input: service + endpoints + flow("10.70.9.31", "10.70.9.31"),
      mentions: ["bypass"],
    },
    {
      name: "a host port",
      input: portmap("10.60.1.80") + flow("172.30.4.11", "10.60.1.52"),
      mentions: ["10.60.1.52", "10.60.1.80"],
      fix: ["portmap"],
    },
    {
      name: "a host port, by the list of pods",
      input: getPods(["metrics agent-x7k2p 10.60.1.80 rack-1"]) + flow("172.30.4.11", "10.60.1.52"),
    },
    {
      name: "the receiver's pod, listed by label",
      input: `Metrics stop after the agent is redeployed.\n\n${getPods(["metrics agent-x7k2p 10.60.1.80 rack-1"], "-l app=agent")}${flow("172.30.4.11", "10.60.1.52")}`,
      confidence: "likely",
    },
  ],
  leads: [
    {
      name: "prose and a flow",
      input: `Our statsd metrics stop after the receiver is restarted.\n\n${flow("10.70.9.31", "10.60.2.57")}`,
    },
  ],
  quiet: [
    {
      name: "one-way traffic to a live endpoint",
      input: service + endpoints + flow("10.70.9.31", "10.60.2.91"),
    },
    {
      name: "endpoints cut short",
      input:
        service +
        ran(
          "kubectl -n metrics get ep",
          endpointsTable({ statsd: "10.60.2.91:8125,10.60.2.92:8125,10.60.2.93:8125 + 4 more..." }),
        ) +
        flow("10.70.9.31", "10.60.2.57"),
    },
    {
      name: "a host port that still leads there",
      input: portmap("10.60.1.52") + flow("172.30.4.11", "10.60.1.52"),
    },
    {
      name: "a Docker container",
      input: getPods(["shop cart-x7k2p 10.60.1.80 rack-1"]) + flow("172.30.4.11", "172.17.0.2"),
    },
  ],
});
