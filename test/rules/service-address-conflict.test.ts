import { getServices, ran } from "../support/pastes.ts";
import { ruleTable } from "../support/rule-table.ts";

const first = "mail relay LoadBalancer 10.70.1.4 172.30.9.20 25:30025/TCP";
const rule = (name: string, chain: string) =>
  `-A KUBE-SERVICES -d 172.30.9.20/32 -p tcp -m comment --comment "mail/${name}:smtp external IP" -m tcp --dport 25 -j KUBE-EXT-${chain}`;

ruleTable("service-address-conflict", {
  fires: [
    {
      name: "an external IP and a balancer's",
      input: getServices(first, "mail spare ClusterIP 10.70.1.5 172.30.9.20 25/TCP"),
      mentions: ["172.30.9.20:25", "mail/relay", "mail/spare"],
    },
    {
      name: "IPv6",
      input: getServices(
        "a web ClusterIP fd00:70::4 2001:db8::20 80/TCP",
        "b web ClusterIP fd00:70::5 2001:db8:0::20 80/TCP",
      ),
      mentions: ["a/web", "b/web"],
    },
    {
      name: "one cluster IP twice",
      input: getServices(
        "a one ClusterIP 10.70.1.4 <none> 80/TCP",
        "b two ClusterIP 10.70.1.4 <none> 80/TCP",
      ),
    },
    {
      name: "the rules alone",
      input: ran(
        "iptables-save | grep 172.30.9.20",
        `${rule("spare", "AAAAAAAAAAAAAAAA")}\n${rule("relay", "BBBBBBBBBBBBBBBB")}`,
        "rack-1",
      ),
      mentions: ["the rule for mail/spare comes first"],
    },
  ],
  leads: [
    {
      name: "MetalLB refuses to share",
      input: ran(
        "kubectl describe svc spare | tail -1",
        '  Warning  AllocationFailed  9s  metallb-controller  Failed to allocate IP for "mail/spare": port TCP/25 is already in use on 172.30.9.20',
      ),
    },
  ],
  quiet: [
    {
      name: "another port",
      input: getServices(first, "mail imap LoadBalancer 10.70.1.5 172.30.9.20 993:30993/TCP"),
    },
    {
      name: "another protocol",
      input: getServices(first, "mail spare LoadBalancer 10.70.1.5 172.30.9.20 25:30025/UDP"),
    },
    { name: "one Service twice", input: getServices(first, first) },
  ],
});
