import { stringify } from "yaml";
import {
  cluster,
  configMap,
  deployment,
  deploymentObject,
  describedPod,
  FROM_CONFIG_MAP,
  logOf,
  SERVICES,
} from "../support/names.ts";
import { ruleTable } from "../support/rule-table.ts";

const OWN_SERVICES = `$ kubectl get svc -n shop -o wide
NAME     TYPE        CLUSTER-IP   EXTERNAL-IP   PORT(S)    AGE   SELECTOR
orders   ClusterIP   10.96.4.1    <none>        8080/TCP   9d    app=orders
redis    ClusterIP   10.96.4.3    <none>        6379/TCP   9d    app=redis
`;
const PEER = deployment({
  name: "till",
  env: { ORDERS_ADDR: "orders:8080", REDIS_ADDR: "redis:6379" },
});
const beside = (env) => cluster({ env }, { "services.txt": OWN_SERVICES, "till.yaml": PEER });
const noSuchHost = (name) => logOf(`dial tcp: lookup ${name} on 10.96.0.10:53: no such host`);
const service = (spec) => {
  return stringify({
    apiVersion: "v1",
    kind: "Service",
    metadata: { name: "orders", namespace: "shop" },
    spec,
  });
};
const PORTS = [{ port: 80, targetPort: 8080 }];

ruleTable("client-address-wrong", {
  fires: [
    {
      name: "a slip in the cluster's domain",
      input: cluster({ env: { A_ADDR: "orders.shop.svc.cluster.locl:8080" } }),
      fix: ["A_ADDR=orders.shop.svc.cluster.local:8080"],
    },
    {
      name: "a wrong name and a wrong port",
      input: beside({ REDIS_ADDR: "redis-old:9999" }),
      fix: ["REDIS_ADDR=redis:6379"],
    },
    {
      name: "a database's old cluster IP",
      input: beside({ REDIS_ADDR: "10.96.9.9:6379" }),
      variant: "address",
    },
    {
      name: "a short name of another namespace, in a manifest",
      input: cluster({ env: { QUEUE: "amqp://broker:5672" } }, { "log.txt": noSuchHost("broker") }),
      variant: "namespace",
      confidence: "confirmed",
      fix: ["kubectl -n shop set env deployment/web -c app QUEUE=amqp://broker.queues:5672"],
    },
    {
      name: "a URL with a password is edited, not overwritten",
      input: cluster({ env: { QUEUE: "amqp://app:s3cret@broker:5672/mail" } }),
      fix: ["kubectl -n shop edit deployment/web", "broker.queues:5672"],
    },
    {
      name: "a word too many, in a description",
      input: SERVICES + describedPod({ BACKEND_ADDR: "orders-old:8080" }),
      variant: "name",
      fix: ["BACKEND_ADDR=orders:8080"],
    },
    {
      name: "a slip, in JSON arguments",
      input: {
        "services.txt": SERVICES,
        "web.json": JSON.stringify(
          deploymentObject({ container: { args: ["--backend=http://odrers:8080"] } }),
          null,
          2,
        ),
      },
      mentions: ["shop/orders"],
    },
    {
      name: "a name that only the setting explains, in a ConfigMap",
      input: cluster(
        { container: FROM_CONFIG_MAP },
        { "map.yaml": configMap({ ORDERS_ADDR: "nowhere:8080" }) },
      ),
      fix: ["patch configmap settings", "orders:8080", "rollout restart deployment web"],
    },
    {
      name: "the pod's port, in manifests alone",
      input: `${service({ ports: PORTS })}---\n${deployment({ env: { ORDERS_URL: "http://orders:8080" } })}`,
      variant: "port",
      mentions: ["the port of its pods"],
      fix: ["ORDERS_URL=http://orders:80"],
    },
    {
      name: "the Service's port, where it is headless",
      input: `${service({ clusterIP: "None", ports: PORTS })}---\n${deployment({ env: { ORDERS_URL: "http://orders" } })}`,
      fix: ["ORDERS_URL=http://orders:8080"],
    },
    {
      name: "a port in a variable of its own",
      input: cluster({ env: { ORDERS_HOST: "orders", ORDERS_PORT: "8081" } }),
      fix: ["ORDERS_PORT=8080"],
    },
    {
      name: "a cluster IP that no Service has now",
      input: cluster(
        { env: { ORDERS_ADDR: "10.96.7.7:8080" } },
        { "services.txt": OWN_SERVICES, "till.yaml": PEER },
      ),
      variant: "address",
    },
    {
      name: "a namespace that was not listed, unlike other clients",
      input: beside({ ORDERS_ADDR: "orders.staging:8080" }),
      variant: "namespace",
      confidence: "likely",
    },
    {
      name: "localhost, with nothing beside it in the pod",
      input: beside({ REDIS_ADDR: "localhost:6379" }),
      fix: ["REDIS_ADDR=redis:6379"],
    },
    {
      name: "nothing near, but the log fails",
      input: cluster({ env: { TRACE_ADDR: "jaeger:4317" } }, { "log.txt": noSuchHost("jaeger") }),
    },
    {
      name: "a log and the Services, with no setting",
      input: noSuchHost("broker") + SERVICES,
      fix: ["broker.queues"],
    },
  ],
  leads: [
    {
      name: "a filtered list of Services",
      input: noSuchHost("broker") + SERVICES.replace("-A", "-A | grep -v x"),
    },
  ],
  quiet: [
    {
      name: "right names and ports",
      input: cluster({ env: { A_URL: "http://orders:8080", B_URL: "amqp://broker.queues.svc" } }),
    },
    {
      name: "an optional setting with nothing near",
      input: cluster({ env: { ASSISTANT_ADDR: "assistant:8080" } }),
    },
    {
      name: "an outside host",
      input: cluster({ env: { ORDERS_URL: "https://orders.example.com" } }),
    },
    {
      name: "a managed database beside the cluster's",
      input: beside({ REDIS_ADDR: "10.8.0.3:6379" }),
    },
    {
      name: "a namespace that was not listed",
      input: beside({ RATES_ADDR: "rates.fx.svc:80", CACHE_ADDR: "redis.shared:6379" }),
    },
    {
      name: "an alias",
      input: cluster({
        env: { QUEUE_ADDR: "broker:5672" },
        spec: { hostAliases: [{ ip: "192.0.2.9", hostnames: ["broker"] }] },
      }),
    },
    {
      name: "a port that the program adds",
      input: cluster({ env: { ORDERS_URL: "http://orders", BACKEND_PORT: "8080" } }),
    },
    { name: "no list of Services", input: deployment({ env: { QUEUE_ADDR: "broker:5672" } }) },
    {
      name: "a cut list of Services",
      input: cluster({ env: { A_ADDR: "orders-v2:8080" } }, { "services.txt": `${SERVICES}...\n` }),
    },
    {
      name: "a list cut in a row",
      input: cluster(
        { env: { A_ADDR: "orders:8080" } },
        { "services.txt": SERVICES.slice(0, SERVICES.indexOf("80/TCP")) },
      ),
    },
  ],
});
