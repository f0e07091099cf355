import { ruleTable } from "../support/rule-table.ts";
import { endpoints, ipvsadm, natTable, run, services, WEB, webService } from "./proxy-pastes.ts";

const current = WEB + endpoints("web", "10.244.1.5:8080,10.244.2.5:8080");
const kernel = (...backends) => ipvsadm("elm", { "10.96.7.7:80": backends });
const at = (date) => run("elm", "date -u", date);

ruleTable("proxy-stale-backends", {
  fires: [
    {
      name: "IPVS keeps a pod that is gone",
      input: current + kernel("10.244.1.5:8080", "10.244.2.9:8080"),
      nodes: ["elm"],
      mentions: ["10.244.2.9", "shop/web"],
      confidence: "confirmed",
    },
    {
      name: "iptables keeps one",
      input: current + natTable("elm", "10.244.2.9:8080"),
      mentions: ["10.244.2.9"],
    },
    {
      name: "a ready endpoint is missing",
      input: current + kernel("10.244.1.5:8080"),
      confidence: "likely",
    },
    {
      name: "over IPv6",
      input:
        services("web ClusterIP fd96::7 <none> 80/TCP") +
        endpoints("web", "[fd44::5]:8080") +
        ipvsadm("elm", { "[fd96::7]:80": ["[fd44::9]:8080"] }),
      mentions: ["fd44::9"],
    },
    {
      name: "a node captured with it shows that the older endpoints still hold",
      input:
        at("Mon Mar 11 08:00:00 UTC 2024") +
        current +
        at("Wed Mar 13 08:00:00 UTC 2024") +
        kernel("10.244.2.9:8080") +
        ipvsadm("oak", { "10.96.7.7:80": ["10.244.1.5:8080", "10.244.2.5:8080"] }),
      nodes: ["elm"],
    },
    {
      name: "only a rare port joins the two",
      input:
        endpoints("queue", "10.244.1.5:5672") +
        ipvsadm("elm", { "10.96.7.8:5672": ["10.244.1.9:5672"] }),
      confidence: "likely",
    },
  ],
  leads: [
    {
      name: "two nodes disagree",
      input: kernel("10.244.1.5:8080") + ipvsadm("oak", { "10.96.7.7:80": ["10.244.2.9:8080"] }),
    },
    {
      name: "the two sides are days apart",
      input:
        at("Mon Mar 11 08:00:00 UTC 2024") +
        current +
        at("Wed Mar 13 08:00:00 UTC 2024") +
        kernel("10.244.2.9:8080"),
    },
  ],
  quiet: [
    {
      name: "the old backend is draining",
      input: current + kernel("10.244.1.5:8080", "10.244.2.5:8080", "10.244.2.9:8080 0"),
    },
    {
      name: "the list of endpoints is cut",
      input:
        WEB +
        endpoints("web", "10.244.1.5:8080 + 3 more...") +
        kernel("10.244.1.5:8080", "10.244.2.9:8080"),
    },
    {
      name: "grep hides a backend",
      input:
        current +
        ipvsadm("elm", { "10.96.7.7:80": ["10.244.1.5:8080"] }, "ipvsadm -Ln | grep -A1 10.96.7.7"),
    },
    {
      name: "the internal policy is Local",
      input:
        webService({ internalTrafficPolicy: "Local" }) +
        endpoints("web", "10.244.1.5:8080,10.244.2.5:8080") +
        kernel("10.244.1.5:8080"),
    },
    {
      name: "a common port is no link",
      input: endpoints("web", "10.244.1.5:8080") + kernel("10.244.1.9:8080"),
    },
  ],
});
