import { getServices, ran } from "../support/pastes.ts";
import { ruleTable } from "../support/rule-table.ts";

const first = "mail relay LoadBalancer 10.70.1.4 172.30.9.20 25:30025/TCP";
const rule = (name: string, chain: string) =>
  `-A KUBE-SERVICES -d 172.30.9.20/32 -p tcp -m comment --comment "mail/${name}:smtp external IP" -m tcp --dport 25 -j KUBE-EXT-${chain}`;

ruleTable("service-address-conflict", {
  fires: [
    {
      name: "within the second kubectl context",
      input: [
        "$ kubectl --context staging get svc web",
        "NAME   TYPE           CLUSTER-IP   EXTERNAL-IP   PORT(S)        AGE",
        "web    LoadBalancer   10.96.1.9    10.0.0.200    80:30011/TCP   9d",
        "$ kubectl --context=prod get svc",
        "NAME   TYPE           CLUSTER-IP   EXTERNAL-IP   PORT(S)        AGE",
        "shop   LoadBalancer   10.96.4.2    10.0.0.200    80:31822/TCP   99d",
        "cart   LoadBalancer   10.96.4.3    10.0.0.200    80:31823/TCP   99d",
        "",
      ].join("\n"),
      mentions: ["cart"],
    },
    {
      name: "in one kubectl context",
      input: [
        "$ kubectl --context staging get svc web",
        "NAME   TYPE           CLUSTER-IP   EXTERNAL-IP   PORT(S)        AGE",
        "web    LoadBalancer   10.96.1.9    10.0.0.200    80:30011/TCP   9d",
        "$ kubectl --context=staging get svc shop",
        "NAME   TYPE           CLUSTER-IP   EXTERNAL-IP   PORT(S)        AGE",
        "shop   LoadBalancer   10.96.4.2    10.0.0.200    80:31822/TCP   99d",
        "",
      ].join("\n"),
    },
    {
      name: "in custom columns",
      input: [
        "$ kubectl get svc -o custom-columns=NAME:.metadata.name,IP:.status.loadBalancer.ingress[0].ip,PORTS:.spec.ports[*].port,PROTO:.spec.ports[*].protocol",
        "NAME     IP              PORTS    PROTO",
        "server   192.168.7.220   80,443   TCP,TCP",
        "nginx    192.168.7.220   443      TCP",
        "",
      ].join("\n"),
      mentions: ["192.168.7.220:443"],
    },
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
      name: "in two kubectl contexts",
      input: [
        "$ kubectl --context staging get svc web",
        "NAME   TYPE           CLUSTER-IP   EXTERNAL-IP   PORT(S)        AGE",
        "web    LoadBalancer   10.96.1.9    10.0.0.200    80:30011/TCP   9d",
        "$ kubectl --context=prod get svc shop",
        "NAME   TYPE           CLUSTER-IP   EXTERNAL-IP   PORT(S)        AGE",
        "shop   LoadBalancer   10.96.4.2    10.0.0.200    80:31822/TCP   99d",
        "",
      ].join("\n"),
    },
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
