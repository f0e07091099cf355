import { ruleTable } from "../support/rule-table.ts";
import { addresses, kubectl, NODES, on, routesOfElm, VXLAN_TO_OAK } from "./network-samples.ts";

const init = (pods, services = "10.96.0.0/12") =>
  on("oak", `kubeadm init --pod-network-cidr=${pods} --service-cidr=${services}`);
const docker = (range, source) => `${range} dev docker0 proto kernel scope link src ${source}`;
const RULES = on(
  "elm",
  "ip rule",
  "0:\tfrom all lookup local",
  "5270:\tfrom all lookup 52",
  "32766:\tfrom all lookup main",
);
const vpn = (range) => RULES + on("elm", "ip route show table 52", `${range} dev tailscale0`);
const pods = (name) =>
  kubectl(
    "get pods -o wide",
    "NAME   READY   STATUS    RESTARTS   AGE   IP          NODE",
    `${name}   1/1     Running   0          5m    10.50.1.9   elm`,
  );

ruleTable("cidr-overlap", {
  fires: [
    {
      name: "a node in k3s's default range",
      input: on("elm", "k3s server --node-ip 10.42.7.20"),
      mentions: ["10.42.0.0/16"],
      confidence: "likely",
    },
    {
      name: "nodes in a pod range written with host bits",
      input: init("172.30.9.0/16") + NODES,
      mentions: ["172.30.0.0/16", "172.30.5.2"],
    },
    {
      name: "nodes in the Service range",
      input: init("10.50.0.0/16", "172.16.0.0/12") + NODES,
      mentions: ["Service range 172.16.0.0/12"],
    },
    {
      name: "pods in the Service range",
      input: init("10.100.0.0/16"),
      mentions: ["10.100.0.0/16", "10.96.0.0/12"],
    },
    {
      name: "Docker inside another node's range",
      input: routesOfElm(VXLAN_TO_OAK, docker("10.50.0.0/25", "10.50.0.126")),
      nodes: ["elm"],
      mentions: ["10.50.0.0/25"],
      fix: ["bip"],
    },
    {
      name: "Docker captures another node's address",
      input:
        NODES +
        on(
          "elm",
          "ip route",
          "default via 172.31.0.1 dev eth0",
          docker("172.30.0.0/16", "172.30.0.1"),
        ),
      mentions: ["the address of oak"],
    },
    {
      name: "a VPN's table comes first",
      input: routesOfElm(VXLAN_TO_OAK) + vpn("10.0.0.0/8"),
      mentions: ["10.0.0.0/8"],
      fix: ["priority 5269"],
    },
    {
      name: "the range is only stated in words",
      input: `Our pod network is 172.30.0.0/16.\n\n${NODES}`,
      confidence: "likely",
    },
    {
      name: "the apiserver's address is the only one shown",
      input: `networking:\n  podSubnet: 172.30.0.0/16\n\n${kubectl("get ep kubernetes", "NAME         ENDPOINTS         AGE", "kubernetes   172.30.5.1:6443   2h")}`,
    },
    {
      name: "k3s's default range, seen on its bridge",
      input: `This is k3s.\n\n${addresses("elm", ["eth0", "10.42.7.5/24"], ["cni0", "10.42.0.1/24"])}`,
      mentions: ["10.42.0.0/16"],
      confidence: "likely",
    },
  ],
  leads: [
    {
      name: "Calico on a 192.168 network",
      input: `We run Calico, and DNS lookups fail.\n\n${kubectl("get nodes -o wide", "NAME   STATUS   VERSION   INTERNAL-IP", "oak    Ready    v1.30.1   192.168.1.5")}`,
    },
    {
      name: "a VPN's range around the pods'",
      input: `Pods cannot reach the office.\n\n${on("elm", "ip route", "10.50.0.0/16 via 10.9.0.1 dev tun0", "10.50.1.0/24 dev cni0 proto kernel scope link src 10.50.1.1")}`,
    },
  ],
  quiet: [
    {
      name: "distinct ranges",
      input:
        init("10.50.0.0/16") +
        NODES +
        routesOfElm(VXLAN_TO_OAK, docker("172.17.0.0/16", "172.17.0.1")),
    },
    {
      name: "a wider VPN route in the main table",
      input: NODES + routesOfElm(VXLAN_TO_OAK, "10.0.0.0/8 dev tun0 scope link"),
    },
    { name: "a VPN carries the pod network", input: NODES + routesOfElm() + vpn("10.50.0.0/24") },
    {
      name: "a pod that is only named like a host-network one",
      input: init("10.50.0.0/16") + pods("etcd-0"),
    },
    {
      name: "Docker's bridge is the pod bridge",
      input:
        NODES +
        on("elm", "ip route", "10.50.0.0/16 dev flannel.1", docker("10.50.1.0/24", "10.50.1.1")),
    },
    {
      name: "a range quoted from a guide",
      input: `The guide has --pod-network-cidr=172.30.0.0/16.\n\n${NODES}`,
    },
    {
      name: "a managed cluster said to share the nodes' network",
      input: `On EKS our pod subnet is 172.30.0.0/16.\n\n${NODES}`,
    },
  ],
});
