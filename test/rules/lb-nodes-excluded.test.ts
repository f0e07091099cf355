import { columns, getPods, getServices, ran } from "../support/pastes.ts";
import { ruleTable } from "../support/rule-table.ts";
import { kubectl } from "./network-samples.ts";

const LABEL = "node.kubernetes.io/exclude-from-external-load-balancers";
const nodes = (...labels: string[]) =>
  ran(
    "kubectl get nodes --show-labels",
    columns(
      "NAME STATUS ROLES AGE VERSION LABELS",
      ...labels.map((label, index) => `rack-${index + 1} Ready control-plane 9d v1.30.1 ${label}`),
    ),
  );
const speaker = (tag: string, flag = "--port=7472") =>
  ran(
    "kubectl -n metallb-system get ds speaker -o jsonpath='{..image} {..args}'",
    `quay.io/metallb/speaker:${tag} ["${flag}"]`,
  );
const service = getServices("web front LoadBalancer 10.70.5.9 172.30.9.20 80:31080/TCP");
const excluded = nodes(`${LABEL}=`, `${LABEL}=false`);

ruleTable("lb-nodes-excluded", {
  fires: [
    {
      name: "every node, whatever the value",
      input: service + excluded + speaker("v0.14.5"),
      nodes: ["rack-1", "rack-2"],
      mentions: ["172.30.9.20"],
      confidence: "confirmed",
    },
    {
      name: "the only node that runs a speaker",
      input:
        service +
        nodes(`${LABEL}=`, "zone=b") +
        getPods(["metallb-system speaker-x7k2p 172.30.4.11 rack-1"]),
      nodes: ["rack-1"],
      confidence: "likely",
    },
    {
      name: "the label as grep leaves it",
      input:
        service +
        speaker("v0.14.5") +
        kubectl(
          "get nodes",
          "NAME   STATUS   ROLES           AGE   VERSION",
          "oak    Ready    control-plane   2d    v1.31.1",
        ) +
        kubectl(
          "get nodes -o yaml | grep -E ' name:|exclude'",
          `      ${LABEL}: ""`,
          "    name: oak",
        ),
    },
  ],
  leads: [
    { name: "prose", input: "We use MetalLB. The external IP is unreachable from the LAN." },
    {
      name: "only the speaker's log",
      input: `{"level":"warn","reason":"speaker's node has labeled 'node.kubernetes.io/exclude-from-external-load-balancers'"}\n`,
    },
    {
      name: "a Node's labels through jq",
      input: `We use MetalLB.\n\n${kubectl("get nodes -o json | jq .items[].metadata.labels", "{", '  "kubernetes.io/hostname": "oak",', '  "node.kubernetes.io/exclude-from-external-load-balancers": ""', "}")}`,
    },
  ],
  latent: [{ name: "no Service yet", input: excluded + speaker("v0.14.5") }],
  quiet: [
    {
      name: "one node may announce",
      input: service + nodes(`${LABEL}=`, "zone=b") + speaker("v0.14.5"),
    },
    { name: "a release that ignores the label", input: service + excluded + speaker("v0.13.12") },
    {
      name: "a speaker told to ignore it",
      input: service + excluded + speaker("v0.14.5", "--ignore-exclude-lb"),
    },
    { name: "no MetalLB", input: service + excluded },
  ],
});
