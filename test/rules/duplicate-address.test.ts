import { ran } from "../support/pastes.ts";
import { ruleTable } from "../support/rule-table.ts";
import { ipAddr, nodesTable } from "../support/samples.ts";
import { kubectl } from "./network-samples.ts";

const on = (host: string, devices: Record<string, string[]>) =>
  ran("ip addr", ipAddr(devices), host);
const pair = (device: string, address: string) =>
  on("lb-a", { ens3: ["172.30.4.11/24"], [device]: [address] }) +
  on("lb-b", { ens3: ["172.30.4.12/24"], [device]: [address] });
const vrrp = (host: string, state: string) =>
  ran(
    "journalctl -u keepalived | tail -1",
    `Mar 04 11:02:17 ${host} Keepalived_vrrp[77]: (VI_1) Entering ${state} STATE`,
    host,
  );

ruleTable("duplicate-address", {
  fires: [
    {
      name: "a virtual address on two cards",
      input: `We run keepalived.\n\n${on("lb-a", { ens3: ["172.30.4.11/24", "172.30.4.100/32"] })}${on("lb-b", { ens3: ["172.30.4.12/24", "172.30.4.100/32"] })}`,
      nodes: ["lb-a", "lb-b"],
      mentions: ["172.30.4.100"],
      fix: ["-p 112"],
      confidence: "confirmed",
    },
    {
      name: "IPv6",
      input:
        on("lb-a", { ens3: ["fd00:4::11/64", "fd00:4::100/128"] }) +
        on("lb-b", { ens3: ["fd00:4::12/64", "fd00:4::100/128"] }),
      mentions: ["fd00:4::100"],
    },
    {
      name: "a line of grep on each",
      input: ["lb-a", "lb-b"]
        .map((host) => ran("ip a | grep 4.100", "    inet 172.30.4.100/32 scope global ens3", host))
        .join(""),
    },
    {
      name: "two Ready Nodes",
      input: ran(
        "kubectl get nodes -o wide",
        nodesTable({ "rack-1": "172.30.4.11", "rack-2": "172.30.4.11" }),
      ),
      confidence: "likely",
    },
    {
      name: "split leases, and a Service on the address that kubectl uses",
      input:
        kubectl(
          "get leases -n kube-system",
          "NAME              HOLDER   AGE",
          "plndr-cp-lock     oak      9d",
          "plndr-svcs-lock   elm      9d",
        ) +
        kubectl(
          "get svc",
          "NAME   TYPE           CLUSTER-IP   EXTERNAL-IP   PORT(S)        AGE",
          "web    LoadBalancer   10.96.0.7    172.30.5.9    80:30080/TCP   9d",
        ) +
        kubectl("cluster-info", "Kubernetes control plane is running at https://172.30.5.9:6443"),
      nodes: ["oak", "elm"],
      confidence: "likely",
    },
  ],
  leads: [
    { name: "two masters in the logs", input: vrrp("lb-a", "MASTER") + vrrp("lb-b", "MASTER") },
    { name: "prose", input: "The VIP is present on both control plane nodes." },
  ],
  quiet: [
    { name: "a Service address", input: pair("kube-ipvs0", "172.30.4.200/32") },
    { name: "Docker's bridge", input: pair("docker0", "172.17.0.1/16") },
    { name: "a private bridge of another name", input: pair("mpqemubr0", "10.131.7.1/24") },
    { name: "a hypervisor's NAT", input: pair("enp0s3", "10.0.2.15/24") },
    { name: "a master and a backup", input: vrrp("lb-a", "MASTER") + vrrp("lb-b", "BACKUP") },
  ],
});
