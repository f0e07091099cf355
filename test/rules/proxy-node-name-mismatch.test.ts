import { ruleTable } from "../support/rule-table.ts";
import { ipvsadm, nodes, pods, proxyLog, TWO_NODES, webService } from "./proxy-pastes.ts";

const notFound = '00:00 Failed to retrieve node info: nodes "elm" not found';
const fullNames = nodes(["elm.example.org 10.5.0.2"]);

ruleTable("proxy-node-name-mismatch", {
  fires: [
    {
      name: "the Node has the full name",
      input: fullNames + proxyLog(notFound),
      mentions: ["elm.example.org"],
      fix: ["--hostname-override"],
    },
    {
      name: "it goes on with loopback",
      input: proxyLog(notFound, "00:01 Can't determine this node's IP, assuming 127.0.0.1"),
    },
    {
      name: "the kernel overlooks a pod of its own",
      input:
        webService({ externalTrafficPolicy: "Local" }) +
        pods("web-2 10.244.2.5 elm app=web") +
        ipvsadm("elm", { "10.96.7.7:80": ["10.244.2.5:8080"], "10.5.0.2:30080": [] }),
      nodes: ["elm"],
      confidence: "likely",
    },
  ],
  leads: [{ name: "one failed look-up", input: proxyLog(notFound) }],
  quiet: [
    {
      name: "it found the Node later",
      input: fullNames + proxyLog(notFound, "00:09 Successfully retrieved node IP: 10.5.0.2"),
    },
    { name: "the Node exists by now", input: TWO_NODES + proxyLog(notFound) },
  ],
});
