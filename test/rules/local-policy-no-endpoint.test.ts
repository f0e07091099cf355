import { ruleTable } from "../support/rule-table.ts";
import {
  API_SERVICE,
  ipvsadm,
  nodes,
  pods,
  run,
  TWO_NODES,
  unlabelledPods,
  webService,
} from "./proxy-pastes.ts";

const local = webService({ externalTrafficPolicy: "Local" }, [{ ip: "10.5.0.50" }]);
const patched = (answer) =>
  run(
    "desk",
    `kubectl -n shop patch svc web -p '{"spec":{"externalTrafficPolicy":"Local"}}'`,
    answer,
  );
const onOak = "web-1 10.244.1.5 oak app=web";
const drop = run(
  "elm",
  "iptables-save | grep web",
  '-A KUBE-EXTERNAL-SERVICES -d 10.5.0.50/32 -p tcp -m comment --comment "shop/web has no local endpoints" -m tcp --dport 80 -j DROP',
);

ruleTable("local-policy-no-endpoint", {
  fires: [
    {
      name: "the pods were asked for by a label of the Service's name",
      input:
        patched("service/web patched") +
        TWO_NODES +
        unlabelledPods(["web-1 10.244.1.5 oak"], " -l app=web"),
      nodes: ["elm"],
    },
    {
      name: "the policy was set by a patch",
      input:
        patched("service/web patched") +
        TWO_NODES +
        unlabelledPods(["web-1 10.244.1.5 oak"]) +
        "\nNow only one node answers.\n",
      nodes: ["elm"],
    },
    {
      name: "the pods were listed by the Service's selector",
      input:
        TWO_NODES +
        webService({ internalTrafficPolicy: "Local" }) +
        unlabelledPods(["front-0 10.244.1.9 oak"], " -l app=web"),
      nodes: ["elm"],
      confidence: "likely",
    },
    {
      name: "an old release marks the packets for dropping",
      input: run(
        "elm",
        "iptables-save | grep XLB",
        '-A KUBE-XLB-GKN7Y2BSGW4NJTYL -m comment --comment "shop/web:http has no local endpoints" -j KUBE-MARK-DROP',
      ),
      nodes: ["elm"],
      mentions: ["shop/web"],
    },
    {
      name: "another node's health-check port counts no endpoint",
      input: run(
        "oak",
        "curl http://elm:31990/healthz",
        '{\n\t"service": {\n\t\t"namespace": "shop",\n\t\t"name": "web"\n\t},\n\t"localEndpoints": 0\n}',
      ),
      nodes: ["elm"],
      mentions: ["shop/web"],
    },

    {
      name: "the only pod is on the other node",
      input: TWO_NODES + local + pods(onOak),
      nodes: ["elm"],
      severity: "warning",
      fix: ["patch service web"],
    },
    { name: "the kernel says so", input: drop, nodes: ["elm"], mentions: ["shop/web"] },
    {
      name: "IPVS is empty for the external address only",
      input: local + ipvsadm("elm", { "10.96.7.7:80": ["10.244.1.5:8080"], "10.5.0.50:80": [] }),
      nodes: ["elm"],
    },
    {
      name: "ServiceLB leaves a node out",
      input:
        nodes(["oak 10.5.0.1", "elm 10.5.0.2"], "v1.30.2+k3s1") +
        webService({ externalTrafficPolicy: "Local" }, [{ ip: "10.5.0.1" }]),
      nodes: ["elm"],
      confidence: "likely",
    },
    {
      name: "the internal policy",
      input: TWO_NODES + webService({ internalTrafficPolicy: "Local" }) + pods(onOak),
      mentions: ["internalTrafficPolicy"],
    },
  ],
  leads: [
    {
      name: "IPVS falls back to a remote pod, and the rest was not captured",
      input:
        TWO_NODES +
        local +
        pods(onOak) +
        ipvsadm("elm", {
          ...API_SERVICE,
          "10.96.7.7:80": ["10.244.1.5:8080"],
          "10.5.0.50:80": ["10.244.1.5:8080"],
        }),
    },
    {
      name: "only the story is told",
      input: "The NodePort answers only on the node where the pod runs.",
    },
  ],
  quiet: [
    {
      name: "the patch was refused",
      input:
        patched("Error from server (Forbidden)") +
        TWO_NODES +
        unlabelledPods(["web-1 10.244.1.5 oak"]) +
        "\nNow only one node answers.\n",
    },
    {
      name: "a pod on every node",
      input: TWO_NODES + local + pods(onOak, "web-2 10.244.2.5 elm app=web"),
    },
    {
      name: "policy Cluster",
      input: TWO_NODES + webService({ externalTrafficPolicy: "Cluster" }) + pods(onOak),
    },
    {
      name: "MetalLB steers around it",
      input: `We use MetalLB.\n${TWO_NODES}${local}${pods(onOak)}`,
    },
    {
      name: "the pod is on that very node",
      input: local + pods("web-2 10.244.2.5 elm app=web") + drop,
    },
  ],
});
