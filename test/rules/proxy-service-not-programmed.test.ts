import { ruleTable } from "../support/rule-table.ts";
import {
  API_SERVICE,
  addresses,
  endpoints,
  ipvsadm,
  natTable,
  run,
  runningMode,
  services,
  WEB,
} from "./proxy-pastes.ts";

const cart = services("cart ClusterIP 10.96.7.8 <none> 80/TCP");

ruleTable("proxy-service-not-programmed", {
  fires: [
    {
      name: "a complete ipvsadm lacks it",
      input: WEB + ipvsadm("elm", API_SERVICE),
      nodes: ["elm"],
      mentions: ["shop/web"],
    },
    {
      name: "a complete nat table lacks it",
      input: cart + endpoints("cart", "10.244.1.6:80") + natTable("elm", "10.244.1.5:8080"),
      mentions: ["10.96.7.8"],
    },
  ],
  leads: [
    {
      name: "its address is bound, so the listing may be cut",
      input: WEB + addresses("elm", "kube-ipvs0 10.96.7.7/32") + ipvsadm("elm", API_SERVICE),
    },
    {
      name: "its refusal may be in the filter table",
      input: cart + natTable("elm", "10.244.1.5:8080"),
    },
  ],
  quiet: [
    {
      name: "the Service was deleted in between",
      input:
        WEB +
        run("desk", "kubectl -n shop delete svc web", 'service "web" deleted') +
        ipvsadm("elm", API_SERVICE),
    },
    {
      name: "the output is filtered",
      input: WEB + ipvsadm("elm", API_SERVICE, "ipvsadm -Ln | grep -A1 :443"),
    },
    {
      name: "ipvsadm in iptables mode",
      input: WEB + runningMode("elm", "iptables") + ipvsadm("elm", {}),
    },
    {
      name: "a headless Service",
      input: services("web ClusterIP None <none> 80/TCP") + ipvsadm("elm", API_SERVICE),
    },
    {
      name: "Cilium replaces kube-proxy",
      input: `Cilium runs without kube-proxy.\n${WEB}${ipvsadm("elm", API_SERVICE)}`,
    },
  ],
});
