import { columns, getManifest, getPods, ran } from "../support/pastes.ts";
import { ruleTable } from "../support/rule-table.ts";
import { kubectl } from "./network-samples.ts";

const SERVICELB = "kube-system svclb-front-1a2b3c4d-x7k2p 10.42.0.9 rack-1";
const METALLB = "metallb-system speaker-x7k2p 172.30.4.11 rack-1";
const row = (ip: string) => `front LoadBalancer 10.43.5.9 ${ip} 80:31080/TCP 9d`;
const watch = (...ips: string[]) =>
  ran(
    "kubectl -n web get svc -w",
    columns("NAME TYPE CLUSTER-IP EXTERNAL-IP PORT(S) AGE", ...ips.map(row)),
  );
const classed = getManifest(
  "svc front",
  "apiVersion: v1\nkind: Service\nmetadata:\n  name: front\nspec:\n  type: LoadBalancer\n  loadBalancerClass: example.net/metallb",
);

ruleTable("lb-controller-conflict", {
  fires: [
    {
      name: "both run, and the address alternates",
      input: getPods([SERVICELB, METALLB]) + watch("172.30.9.20", "172.30.4.11", "172.30.9.20"),
      mentions: ["172.30.9.20", "172.30.4.11"],
      fix: ["servicelb"],
      confidence: "confirmed",
    },
    { name: "both run", input: getPods([SERVICELB, METALLB]), confidence: "likely" },
  ],
  leads: [{ name: "the watch alone", input: watch("172.30.9.20", "172.30.4.11", "172.30.9.20") }],
  quiet: [
    { name: "ServiceLB alone", input: getPods([SERVICELB]) + watch("<pending>", "172.30.4.11") },
    { name: "MetalLB alone", input: getPods([METALLB]) + watch("172.30.9.20") },
    { name: "a class divides them", input: getPods([SERVICELB, METALLB]) + classed },
    {
      name: "a Service names MetalLB's class",
      input:
        kubectl(
          "get pods -A | grep -E 'svclb|metallb'",
          "kube-system      svclb-web-0a1b2c3d-x7k2p   1/1   Running   0   2h",
          "metallb-system   speaker-q4w8z              1/1   Running   0   2h",
        ) +
        kubectl(
          "get svc -o custom-columns=NAME:.metadata.name,TYPE:.spec.type,CLASS:.spec.loadBalancerClass",
          "NAME   TYPE           CLASS",
          "web    LoadBalancer   <none>",
          "mqtt   LoadBalancer   metallb.io/metallb",
        ),
    },
  ],
});
