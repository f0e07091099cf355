import { ruleTable } from "../support/rule-table.ts";
import { nodes, run, webService } from "./proxy-pastes.ts";

const k3s = (version) => nodes(["oak 10.5.0.1"], version);
const dualStack = (externalTrafficPolicy) =>
  webService({ externalTrafficPolicy, clusterIPs: ["10.96.7.7", "fd96::7"] });
const environment = (addresses) =>
  run(
    "desk",
    "kubectl -n kube-system exec svclb-web-0c1d2e3f-k8d2n -- env | grep DEST",
    `DEST_PORT=30080\nDEST_IPS=${addresses}`,
  );
const destinations = (field) =>
  run(
    "desk",
    "kubectl -n kube-system describe pod svclb-web-0a1b2c3d-x7k2p | grep DEST_",
    `      DEST_PORT:   30080\n      DEST_IPS:     (v1:status.${field})`,
  );

ruleTable("servicelb-single-family", {
  fires: [
    {
      name: "only the published addresses show both families",
      input:
        webService({ externalTrafficPolicy: "Local" }, [{ ip: "10.5.0.1" }, { ip: "fd00::1" }]) +
        environment("10.5.0.1"),
    },
    {
      name: "the pod's environment has one address",
      input: dualStack("Local") + environment("10.5.0.1"),
      confidence: "confirmed",
    },
    {
      name: "the pod forwards to hostIP",
      input: dualStack("Local") + destinations("hostIP"),
      confidence: "confirmed",
      mentions: ["not IPv6"],
    },
    {
      name: "the release is too old",
      input: k3s("v1.28.5+k3s1") + dualStack("Local"),
      confidence: "likely",
    },
  ],
  leads: [
    { name: "only the story is told", input: "On k3s v1.27.1+k3s1 the site is refused over IPv6." },
  ],
  quiet: [
    {
      name: "the pod's environment has both addresses",
      input: dualStack("Local") + environment("10.5.0.1,fd00::1"),
    },
    { name: "a later release", input: k3s("v1.29.2+k3s1") + dualStack("Local") },
    {
      name: "the pod forwards to hostIPs",
      input: k3s("v1.28.5+k3s1") + dualStack("Local") + destinations("hostIPs"),
    },
    { name: "policy Cluster", input: k3s("v1.28.5+k3s1") + dualStack("Cluster") },
    {
      name: "a single family",
      input: webService({ externalTrafficPolicy: "Local" }) + destinations("hostIP"),
    },
    { name: "not k3s", input: k3s("v1.28.5") + dualStack("Local") },
  ],
});
