import { getManifest, getServices, ran } from "../support/pastes.ts";
import { ruleTable } from "../support/rule-table.ts";

const object = (kind: string, name: string, spec: string) =>
  `apiVersion: metallb.io/v1beta1\nkind: ${kind}\nmetadata:\n  name: ${name}\n  namespace: metallb-system\n${spec}`;
const pool = getManifest(
  "ipaddresspool dmz -n metallb-system",
  object("IPAddressPool", "dmz", "spec:\n  addresses:\n  - 172.30.9.16/28"),
);
const none = (kinds: string) => ran(`kubectl get ${kinds} -A`, "No resources found");
const layer2 = (spec: string) =>
  getManifest("l2advertisements -A", object("L2Advertisement", "lan", spec));
const service = getServices("web front LoadBalancer 10.70.5.9 172.30.9.20 80:31080/TCP");
const silent = "The external IP is unreachable from the LAN.\n\n";

ruleTable("lb-pool-not-advertised", {
  fires: [
    {
      name: "none of either kind",
      input: service + pool + none("l2advertisements,bgpadvertisements"),
      mentions: ["dmz", "172.30.9.20"],
      fix: ["L2Advertisement"],
      confidence: "confirmed",
    },
    {
      name: "one for another pool",
      input: silent + service + pool + layer2("spec:\n  ipAddressPools:\n  - office"),
      mentions: ["office"],
      confidence: "likely",
    },
  ],
  leads: [{ name: "only the pool was pasted", input: silent + service + pool }],
  latent: [
    { name: "a pool that is not in use", input: pool + none("l2advertisements,bgpadvertisements") },
  ],
  quiet: [
    {
      name: "one for every pool",
      input: silent + service + pool + layer2("") + none("bgpadvertisements"),
    },
    { name: "BGP was not listed", input: service + pool + none("l2advertisements") },
  ],
});
