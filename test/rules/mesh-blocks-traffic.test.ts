import { ruleTable } from "../support/rule-table.ts";

const pods = (ready) => `$ kubectl get pods -A -o wide
NAMESPACE   NAME                     READY   STATUS    RESTARTS   AGE   IP           NODE
batch       sync                     ${ready}     Running   0          4m    10.244.1.5   ash
shop        cart-5d78c9869d-x7k2p    2/2     Running   0          2d    10.244.2.9   fir
`;
const table = (mode) =>
  `$ kubectl get peerauthentication -A\nNAMESPACE   NAME      MODE   AGE\nshop        default   ${mode}   2d\n`;
const MESH_WIDE = `$ cat strict.yaml
apiVersion: security.istio.io/v1
kind: PeerAuthentication
metadata:
  name: default
  namespace: istio-system
spec:
  mtls:
    mode: STRICT
`;
const RESET = `$ kubectl -n batch exec sync -- curl -sS http://cart.shop:8080/
curl: (56) Recv failure: Connection reset by peer
`;
const logged = (reason) => `$ kubectl -n shop logs cart-5d78c9869d-x7k2p -c istio-proxy
[2025-01-02T03:04:05.678Z] "- - -" 0 ${reason} - "-" 0 0 0 - "-" "-" "-" "-" "-" - - 10.244.2.9:8080 10.244.1.5:40112 - -
`;
const NO_CHAIN = logged("NR filter_chain_not_found");
const POLICY = `$ kubectl -n shop get authorizationpolicy\nNAME     ACTION   AGE\nlocked   ALLOW    2d\n`;

ruleTable("mesh-blocks-traffic", {
  fires: [
    {
      name: "the proxy's log",
      input: pods("1/1") + table("STRICT") + NO_CHAIN,
      variant: "mutual-tls",
      confidence: "confirmed",
      fix: ["label --overwrite namespace batch"],
    },
    { name: "a reset", input: RESET + pods("1/1") + MESH_WIDE, confidence: "likely" },
    {
      name: "a named policy",
      input: logged("- rbac_access_denied_matched_policy[ns[shop]-policy[no-batch]-rule[0]]"),
      variant: "authorization",
      fix: ["-n shop edit authorizationpolicies.security.istio.io no-batch"],
    },
    {
      name: "the client's 403",
      input: `$ curl http://cart.shop/\nRBAC: access denied\n${POLICY}`,
      mentions: ["shop/locked"],
    },
    {
      name: "ambient mode",
      input: `$ kubectl -n istio-system logs ztunnel-abcde\nerror access connection complete src.addr=10.244.1.5:40112 dst.hbone_addr=10.244.2.9:8080 error="connection closed due to policy rejection: allow policies exist, but none allowed"\n`,
      mentions: ["10.244.1.5"],
    },
  ],
  leads: [
    { name: "a log alone", input: NO_CHAIN },
    { name: "words and a reset", input: `We installed Istio last week.\n\n${RESET}` },
    { name: "a policy and a complaint", input: `Calls to the cart fail.\n\n${POLICY}` },
  ],
  quiet: [
    { name: "a client with a sidecar", input: RESET + pods("2/2") + table("STRICT") },
    {
      name: "a permissive namespace",
      input: RESET + pods("1/1") + MESH_WIDE + table("PERMISSIVE"),
    },
    { name: "nothing fails", input: pods("1/1") + table("STRICT") + POLICY },
    { name: "pods not captured", input: RESET + table("STRICT") },
  ],
});
