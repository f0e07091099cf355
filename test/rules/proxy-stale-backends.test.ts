import { ruleTable } from "../support/rule-table.ts";
import {
  endpoints,
  ipvsadm,
  natTable,
  run,
  services,
  unlabelledPods,
  WEB,
  webService,
} from "./proxy-pastes.ts";

const current = WEB + endpoints("web", "10.244.1.5:8080,10.244.2.5:8080");
const kernel = (...backends) => ipvsadm("elm", { "10.96.7.7:80": backends });
const refusal = (label) =>
  run(
    "elm",
    "iptables-save | grep shop/web",
    `-A KUBE-SERVICES -d 10.96.7.7/32 -p tcp -m comment --comment "${label} has no endpoints" -m tcp --dport 80 -j REJECT`,
  );
const inZones = (mode) =>
  webService({}).replace(
    '"name": "web",',
    `"name": "web", "annotations": { "service.kubernetes.io/topology-mode": "${mode}" },`,
  ) +
  ipvsadm("oak", { "10.96.7.7:80": ["10.244.1.5:8080", "10.244.2.5:8080"] }) +
  kernel("10.244.3.5:8080", "10.244.4.5:8080");
const at = (date) => run("elm", "date -u", date);

ruleTable("proxy-stale-backends", {
  fires: [
    { name: "routing by zone is switched off", input: inZones("Disabled") },
    {
      name: "the pods were asked for by a label of the Service's name",
      input:
        WEB + unlabelledPods(["nginx-1 10.244.1.5 oak"], " -l app=web") + kernel("10.244.1.9:8080"),
      confidence: "likely",
    },
    {
      name: "a Service is refused, and only its endpoints are shown",
      input: endpoints("web", "10.244.1.5:8080") + refusal("shop/web"),
      nodes: ["elm"],
    },
    {
      name: "only the Service's address was asked for",
      input:
        run("desk", "kubectl -n shop get svc web -o jsonpath='{.spec.clusterIP}'", "10.96.7.7") +
        endpoints("web", "10.244.1.5:8080") +
        kernel("10.244.1.9:8080"),
      nodes: ["elm"],
    },
    {
      name: "two nodes share no backend, and each has several nodes' pods",
      input:
        ipvsadm("oak", { "10.96.7.7:80": ["10.244.1.5:8080", "10.244.2.5:8080"] }) +
        kernel("10.244.1.9:8080", "10.244.3.9:8080"),
      confidence: "likely",
    },
    {
      name: "the same endpoints are shown again days later, with the backends",
      input: `ana commented on Feb 2, 2020\n\n${WEB}${endpoints("web", "10.244.1.9:8080")}\nana commented on Feb 5, 2020\n\n${endpoints("web", "10.244.1.9:8080")}${ipvsadm("elm", { "10.96.7.7:80": ["10.244.1.5:8080"] })}`,
      nodes: ["elm"],
    },

    {
      name: "only the pods were shown, without labels",
      input:
        WEB +
        unlabelledPods(["web-7d9c8b6f5d-q2wrt 10.244.1.9 oak"]) +
        ipvsadm("elm", { "10.96.7.7:80": ["10.244.1.5:8080"] }),
      nodes: ["elm"],
      confidence: "likely",
    },
    {
      name: "two nodes share one backend and differ in another",
      input:
        ipvsadm("oak", { "10.96.7.7:80": ["10.244.1.5:80", "10.244.2.5:80"] }) +
        ipvsadm("elm", { "10.96.7.7:80": ["10.244.1.6:80", "10.244.2.5:80"] }),
      nodes: ["oak", "elm"],
      confidence: "likely",
    },
    {
      name: "the same backends are shown again after a pod was deleted",
      input:
        WEB +
        ipvsadm("elm", { "10.96.7.7:80": ["10.244.1.5:8080"] }) +
        run("desk", "kubectl -n shop delete pod web-0", 'pod "web-0" deleted') +
        endpoints("web", "10.244.1.9:8080") +
        ipvsadm("elm", { "10.96.7.7:80": ["10.244.1.5:8080"] }),
      nodes: ["elm"],
    },
    {
      name: "an nftables chain names an endpoint that is gone",
      input:
        endpoints("web", "10.244.1.9:8080") +
        run(
          "elm",
          "nft list chain ip kube-proxy service-ULMVA6XW-shop/web/tcp/",
          `table ip kube-proxy {
\tchain service-ULMVA6XW-shop/web/tcp/ {
\t\tnumgen random mod 1 vmap { 0 : goto endpoint-5OJB2KTY-shop/web/tcp/__10.244.1.5/8080 }
\t}
}`,
        ),
      mentions: ["10.244.1.5:8080"],
    },
    {
      name: "the endpoints come from a described slice",
      input:
        WEB +
        run(
          "desk",
          "kubectl -n shop describe endpointslice web-b5x7z",
          `Name:         web-b5x7z
Namespace:    shop
Labels:       kubernetes.io/service-name=web
AddressType:  IPv4
Ports:
  Name  Port  Protocol
  ----  ----  --------
  http  8080  TCP
Endpoints:
  - Addresses:  10.244.1.9
    Conditions:
      Ready:    true
  - Addresses:  10.244.1.5
    Conditions:
      Ready:    false
Events:         <none>`,
        ) +
        ipvsadm("elm", { "10.96.7.7:80": ["10.244.1.5:8080"] }),
      mentions: ["still leads to 10.244.1.5:8080, while the API now lists 10.244.1.9."],
    },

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
    { name: "each zone has its own backends", input: inZones("Auto") },
    {
      name: "two nodes share no backend under a Local policy",
      input:
        webService({ externalTrafficPolicy: "Local" }, [{ ip: "10.5.0.50" }]) +
        ipvsadm("oak", { "10.5.0.50:80": ["10.244.1.5:8080", "10.244.2.5:8080"] }) +
        ipvsadm("elm", { "10.5.0.50:80": ["10.244.3.5:8080", "10.244.4.5:8080"] }),
    },
    {
      name: "the refused port may be one that no pod has",
      input: endpoints("web", "10.244.1.5:8080") + refusal("shop/web:admin"),
    },
    {
      name: "the workload was scaled between the two captures",
      input:
        WEB +
        endpoints("web", "10.244.1.5:8080") +
        run("desk", "kubectl -n shop scale deploy web --replicas=2", "deployment.apps/web scaled") +
        ipvsadm("elm", { "10.96.7.7:80": ["10.244.1.5:8080", "10.244.1.6:8080"] }),
    },
    {
      name: "a slice's row may list a pod that is not ready",
      input:
        WEB +
        run(
          "desk",
          "kubectl -n shop get endpointslices",
          "NAME        ADDRESSTYPE   PORTS   ENDPOINTS               AGE\nweb-k8d2n   IPv4          8080    10.244.1.5,10.244.1.6   1d",
        ) +
        ipvsadm("elm", { "10.96.7.7:80": ["10.244.1.5:8080"] }),
    },
    {
      name: "a backend is a pod of another name",
      input:
        WEB +
        unlabelledPods(["web-0 10.244.1.9 oak", "canary-0 10.244.1.5 oak"]) +
        ipvsadm("elm", { "10.96.7.7:80": ["10.244.1.5:8080", "10.244.1.9:8080"] }),
    },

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
