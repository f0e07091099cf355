import { ruleTable } from "../support/rule-table.ts";
import { addresses, NODES, on, routesOfElm } from "./network-samples.ts";

const bridge = (address, name = "cni0") =>
  addresses("elm", ["eth0", "172.30.5.2/24"], [name, address]);
const ERROR =
  'Warning  FailedCreatePodSandBox  4s  kubelet  failed to set bridge addr: "cni0" already has an IP address different from 10.50.1.1/24\n';
const lease = (subnet) =>
  on(
    "elm",
    "cat /run/flannel/subnet.env",
    "FLANNEL_NETWORK=10.50.0.0/16",
    `FLANNEL_SUBNET=${subnet}`,
  );

ruleTable("cni-bridge-stale", {
  fires: [
    {
      name: "outside the podCIDR",
      input: NODES + bridge("10.50.6.1/24"),
      nodes: ["elm"],
      mentions: ["10.50.6.1", "10.50.1.0/24"],
      fix: ["ip link delete cni0"],
    },
    {
      name: "outside flannel's lease, by its route",
      input: lease("10.50.4.1/24") + routesOfElm(),
      mentions: ["10.50.1.1"],
    },
    { name: "the plugin's error names the node's range", input: ERROR + NODES, nodes: ["elm"] },
  ],
  quiet: [
    { name: "inside the podCIDR", input: NODES + bridge("10.50.1.1/24") },
    { name: "repaired since the error", input: ERROR + NODES + bridge("10.50.1.1/24") },
    { name: "podman's bridge", input: NODES + bridge("10.89.0.1/24", "cni-podman0") },
    {
      name: "flannel leases from etcd",
      input: NODES + lease("10.50.6.1/24") + bridge("10.50.6.1/24"),
    },
  ],
});
