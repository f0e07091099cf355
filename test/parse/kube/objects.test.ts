import fc from "fast-check";
import { load } from "js-yaml";
import { describe, expect, test } from "vitest";
import { configFormats } from "../../../src/parse/config/index.ts";
import { describeFormat } from "../../../src/parse/kube/describe.ts";
import { jsonFormat, yamlFormat } from "../../../src/parse/kube/document-formats.ts";
import { kubeFormats } from "../../../src/parse/kube/index.ts";
import { jsonPathFormat } from "../../../src/parse/kube/jsonpath.ts";
import { tableFormat } from "../../../src/parse/kube/table.ts";
import { parseWith } from "../../support/parse.ts";
import { addresses, configsOf, factsOf } from "./support.ts";

const LIST = `apiVersion: v1
items:
- apiVersion: v1
  kind: Service
  metadata:
    managedFields:
    - fieldsV1:
        f:spec: {}
    name: web
    namespace: shop
  spec:
    clusterIP: 10.96.0.7
    externalTrafficPolicy: Local
    ports:
    - name: http
      nodePort: 30080
      port: 80
      protocol: TCP
      targetPort: 8080
    selector:
      app: web
    type: LoadBalancer
  status:
    loadBalancer:
      ingress:
      - ip: 192.0.2.9
- apiVersion: v1
  kind: Endpoints
  metadata:
    name: web
    namespace: shop
  subsets:
  - addresses:
    - ip: 10.244.1.5
    - ip: 10.244.2.16
    ports:
    - name: http
      port: 8080
      protocol: TCP
kind: List
metadata:
  resourceVersion: ""
`;
const JSON_LIST = `${JSON.stringify(load(LIST), null, 4)}\n`;
const TABLE = `NAME          TYPE           CLUSTER-IP   EXTERNAL-IP   PORT(S)        AGE   SELECTOR
service/web   LoadBalancer   10.96.0.7    192.0.2.9     80:30080/TCP   3d    app=web

NAME            ENDPOINTS                          AGE
endpoints/web   10.244.1.5:8080,10.244.2.16:8080   3d
`;
const DESCRIPTION = `Name:                     web
Namespace:                shop
Labels:                   <none>
Selector:                 app=web
Type:                     LoadBalancer
IP:                       10.96.0.7
LoadBalancer Ingress:     192.0.2.9 (VIP)
Port:                     http  80/TCP
TargetPort:               8080/TCP
NodePort:                 http  30080/TCP
Endpoints:                10.244.1.5:8080,10.244.2.16:8080
External Traffic Policy:  Local
Events:                   <none>
`;
const command = "kubectl -n shop get svc,ep";

test.each([
  ["YAML", yamlFormat, LIST],
  ["indented YAML", yamlFormat, LIST.replace(/^(?=.)/gm, "    ")],
  ["JSON", jsonFormat, JSON_LIST],
  ["a table", tableFormat, TABLE],
  ["a table with collapsed spaces", tableFormat, TABLE.replace(/ +/g, " ")],
  ["a table without headers", tableFormat, TABLE.replace(/^NAME.*\n/gm, "")],
  ["describe", describeFormat, DESCRIPTION],
])("%s gives the same Service and endpoints, on true lines", (_, format, text) => {
  const lines = text.split("\n");
  expect(format.starts(lines[0], lines.slice(1, 5))).toBe(true);
  expect(lines.filter((line) => line.trim() && !format.continues(line))).toEqual([]);

  const { facts, notices } = parseWith(format, text, { command });
  const [service, list] = facts;
  expect(notices).toEqual([]);
  expect(service).toMatchObject({
    name: "web",
    namespace: "shop",
    type: { value: "LoadBalancer" },
    ports: [{ port: 80, protocol: "tcp", nodePort: 30080 }],
    selector: { value: new Map([["app", "web"]]) },
  });
  expect(addresses([...service.clusterIps, ...service.ingress])).toEqual([
    "10.96.0.7",
    "192.0.2.9",
  ]);
  expect(lines[service.ingress[0].line - 1]).toContain("192.0.2.9");
  expect(list).toMatchObject({ name: "web", whole: true });
  expect(addresses(list.endpoints)).toEqual(["10.244.1.5", "10.244.2.16"]);
  expect(list.endpoints[1].ports).toMatchObject([{ port: 8080 }]);
  expect(lines[list.endpoints[1].line - 1]).toContain("10.244.2.16");
});

describe.each([
  ["YAML", yamlFormat, LIST, LIST.indexOf("kind: List") + 9],
  ["JSON", jsonFormat, JSON_LIST, JSON_LIST.length - 2],
])("a %s List", (_, format, text, end) => {
  test("lists its namespace", () => {
    expect(factsOf("listing", format, text, { command })).toMatchObject([
      { of: "services", scope: { namespace: "shop" } },
      { of: "endpoints", scope: { namespace: "shop" } },
    ]);
  });

  test("cut within a number does not give its first digits", () => {
    const cut = text.slice(0, text.lastIndexOf("8080") + 2);
    const [list] = factsOf("endpoints", format, cut, { command });
    expect(list).toMatchObject({ whole: false, endpoints: [{ ports: [] }, { ports: [] }] });
  });

  test("cut anywhere gives no listing, no wrong address and no half taken as whole", () => {
    for (let length = 20; length < end; length += format === jsonFormat ? 7 : 1) {
      for (const fact of parseWith(format, text.slice(0, length), { command }).facts) {
        expect(fact.kind).not.toBe("listing");
        expect(fact.externalTrafficPolicy?.value ?? "Local").toBe("Local");
        if (fact.kind !== "endpoints") continue;
        expect(addresses(fact.endpoints)).not.toContain("10.244.2.1");
        if (fact.whole) expect(fact.endpoints).toHaveLength(2);
      }
    }
  });
});

describe("YAML", () => {
  const manifest =
    "kind: Service\nmetadata:\n  name: a\nspec:\n  type: NodePort\n  ports:\n  - port: 80\n";

  test.each([
    ["a whole spec takes the API's defaults", manifest, {}, "Cluster"],
    ["so does one after a cut elsewhere", manifest.replace("spec:", "...\nspec:"), {}, "Cluster"],
    [
      "and one whose first line lost its indentation",
      manifest.replace(/\n(?=.)/g, "\n  "),
      {},
      "Cluster",
    ],
    ["a cut spec does not", `${manifest}  ...\n`, {}, undefined],
    ["nor a filtered one", manifest, { completeness: "filtered" }, undefined],
  ])("%s", (_, text, options, policy) => {
    const [service] = factsOf("service", yamlFormat, text, options);
    expect(service.type.value).toBe("NodePort");
    expect(service.externalTrafficPolicy?.value).toBe(policy);
  });

  test("a typed list's items take their kind from it, even when it comes last", () => {
    const text = "apiVersion: v1\nitems:\n- metadata:\n    name: idle\nkind: EndpointsList\n";
    expect(factsOf("endpoints", yamlFormat, text)).toMatchObject([
      { name: "idle", endpoints: [], whole: true },
    ]);
  });

  test("a slice is filed under its Service, with conditions and hints", () => {
    const text = `addressType: IPv6
endpoints:
- addresses: ["fd00::5"]
  conditions: {ready: false, serving: true, terminating: true}
  hints: {forZones: [{name: east}]}
kind: EndpointSlice
metadata: {name: web-x7k2p}
`;
    expect(factsOf("endpoints", yamlFormat, text)).toMatchObject([
      {
        name: "web",
        slice: "web-x7k2p",
        family: 6,
        endpoints: [{ line: 3, ready: false, serving: true, hints: { zones: ["east"] } }],
      },
    ]);
  });

  test("pods that share their fields still cite their own lines", () => {
    const pod = (name, ip) => `kind: Pod
metadata:
  labels:
    app: web
  name: ${name}
spec:
  containers:
  - ports:
    - {containerPort: 80, hostPort: 8080}
  nodeName: n1
status:
  phase: Running
  podIP: ${ip}
`;
    const [, second] = factsOf(
      "pod",
      yamlFormat,
      `${pod("a", "10.1.0.2")}---\n${pod("b", "10.1.0.3")}`,
    );
    expect({ ...second }).toMatchObject({
      name: "b",
      hostNetwork: false,
      node: { value: "n1", line: 24 },
      status: { value: "Running", line: 26 },
      ports: [{ port: 80, hostPort: 8080, protocol: "tcp", line: 23 }],
    });
    expect(second.labels.get("app")).toMatchObject({ value: "web", line: 18 });
    expect(addresses(second.ips)).toEqual(["10.1.0.3"]);
  });

  test("a masked address is hidden, not absent", () => {
    const [service] = factsOf("service", yamlFormat, LIST.replace("192.0.2.9", "85.xx.xx.x"));
    expect(service).toMatchObject({ ingress: [], addressesHidden: true });
  });

  test.each([
    [
      "a Secret",
      "kind: Secret\nmetadata:\n  name: kube-proxy\ndata:\n  config.conf: 'mode: ipvs'\n",
    ],
    ["Knative's Service", `apiVersion: serving.knative.dev/v1\n${manifest}`],
  ])("%s gives nothing", (_, text) => {
    expect(parseWith(yamlFormat, text).facts).toEqual([]);
  });

  test.each([
    ["aliases", `a: &a [x]\nb: [${"*a, ".repeat(20_000)}]\n`],
    ["nested", `kind: x\na:\n${"- ".repeat(5000)}x\n`],
  ])("a document past the limit (%s) is skipped, and the next is read", (reason, text) => {
    const { facts, notices } = parseWith(yamlFormat, `${text}---\n${manifest}`);
    expect(notices).toMatchObject([{ message: expect.stringContaining(reason) }]);
    expect(facts).toMatchObject([{ name: "a" }]);
  });
});

describe("tables", () => {
  const PODS = `NAME   READY   STATUS    RESTARTS     AGE   IP         NODE
a-1    1/1     Running   2 (5m ago)   1d    10.1.0.2   n1
`;

  test.each([
    ["kubectl get po -A -o wide", [{}]],
    ["kubectl get po -nweb", [{ namespace: "web" }]],
    ["kubectl get po", [{ namespace: "" }]],
    ["kubectl get po -A --field-selector spec.nodeName=n1", [{ node: "n1" }]],
    ["kubectl get po -l app=a", []],
    ["kubectl get po a-1", []],
  ])("%s lists %j", (typed, scopes) => {
    const listings = factsOf("listing", tableFormat, PODS, { command: typed });
    expect(listings.map(({ scope }) => scope)).toEqual(scopes);
  });

  test.each([PODS, PODS.replace(/ +/g, " "), PODS.split("\n")[1]])(
    "reads a pod from %j",
    (text) => {
      const [pod] = factsOf("pod", tableFormat, text);
      expect(pod).toMatchObject({ name: "a-1", ready: true, node: { value: "n1" } });
      expect(addresses(pod.ips)).toEqual(["10.1.0.2"]);
    },
  );

  test("a node's kernel follows an OS name of several words", () => {
    const row =
      "n1 NotReady master 9d v1.29.3 10.0.0.1 5.xx.xx.x Debian GNU/Linux 12 6.1.0 containerd://1.7";
    expect(factsOf("node", tableFormat, row)).toMatchObject([
      {
        ready: { value: false },
        controlPlane: true,
        externalIps: undefined,
        kernel: { value: "6.1.0" },
      },
    ]);
  });

  test("custom columns are known by their fields", () => {
    const typed = "kubectl get no -o custom-columns=N:.metadata.name,RANGE:.spec.podCIDR";
    const [node] = factsOf("node", tableFormat, "N    RANGE\nn1   10.6.0.0/25\n", {
      command: typed,
    });
    expect(node).toMatchObject({ name: "n1", podCidrs: [{ value: { length: 25 } }] });
  });

  test.each([
    ["a   <none>   1d", 0, true],
    ["a   10.1.0.2:53,10.1.0.3:53,10.1.0.2:9153 + 1 more...   1d", 2, false],
    ["a   10.1.0.2:53,10.x.x.x:53   1d", 1, false],
  ])("endpoints: %s", (row, count, whole) => {
    const [list] = factsOf("endpoints", tableFormat, `NAME ENDPOINTS AGE\n${row}\n`);
    expect([list.endpoints.length, list.whole]).toEqual([count, whole]);
  });

  test("a row cut short is not read", () => {
    const { facts, source } = parseWith(
      tableFormat,
      "NAME ENDPOINTS AGE\na 10.1.0.2:53,10.1.0.3:5",
    );
    expect(facts.filter(({ kind }) => kind === "endpoints")).toEqual([]);
    expect(source.completeness).toBe("truncated");
  });

  test("a loop over resource types lists each, even when empty", () => {
    const text = `== bgppeers.metallb.io
No resources found
== ipaddresspools.metallb.io
NAMESPACE   NAME   AGE
metallb     lan    3m
== l2advertisements.metallb.io
No resources found
`;
    expect(parseWith(tableFormat, text, { command: "kubectl get $r -A" }).facts).toMatchObject([
      { kind: "address-pool", name: "lan" },
      { of: "address-pools" },
      { of: "l2-advertisements", line: 7 },
    ]);
  });
});

describe("excerpts take their name from the command", () => {
  test("the tail of a Service's description", () => {
    const tail = DESCRIPTION.split("\n").slice(4).join("\n");
    const options = { command: "kubectl describe svc web", completeness: "filtered" };
    expect(factsOf("service", describeFormat, tail, options)).toMatchObject([
      { name: "web", selector: undefined, externalTrafficPolicy: { value: "Local" } },
    ]);
  });

  test.each([
    ["get svc web", "  externalTrafficPolicy: Local", [{ name: "web", partial: true }]],
    ["get ippool", "    cidr: 10.1.0.0/16", [{ owner: "calico", ranges: [{ line: 1 }] }]],
    [
      "get node n1",
      "    k3s.io/hostname: a\n  podCIDR: 10.1.0.0/24",
      [{ podCidrs: [{ line: 2 }] }],
    ],
    [
      "get nodes",
      "    name: n1\n    podCIDR: 10.1.0.0/24\n    name: n2\n    podCIDR: 10.1.1.0/24",
      [{ name: "n1" }, { name: "n2", podCidrs: [{ line: 4 }] }],
    ],
    ["get cm coredns", "    forward . 127.0.0.53", [{ component: "coredns", whole: false }]],
    ["get cm kube-flannel-cfg", '  "Network": "10.1.0.0/16",', [{ component: "flannel" }]],
    ["get po kube-apiserver-n1", "  - --secure-port=6443", [{ component: "kube-apiserver" }]],
  ])("grep of %s -o yaml", (asked, text, facts) => {
    const options = { command: `kubectl ${asked} -o yaml`, completeness: "filtered" };
    expect(parseWith(yamlFormat, text, options).facts).toMatchObject(facts);
  });

  test("a pod's variables", () => {
    const text = "      DEST_PORT:   30443\n      DEST_IPS:     (v1:status.hostIP)\n";
    expect(
      configsOf(describeFormat, text, { command: "kubectl describe po svclb-a-1" }),
    ).toMatchObject([
      {
        component: "servicelb",
        pod: "svclb-a-1",
        settings: { DEST_IPS: "fieldRef:status.hostIP@2" },
      },
    ]);
  });

  test("jsonpath over Nodes, whose last field prints several words", () => {
    const template =
      "jsonpath={range .items[*]}{.metadata.name} {.status.addresses[*].address}{end}";
    const command = ["kubectl", "get", "nodes", "-o", template];
    const [node] = factsOf("node", jsonPathFormat, "n1 172.30.5.1 fd00::1 n1\n", { command });
    expect([node.name, node.internalIps.length]).toEqual(["n1", 2]);
  });

  test("jsonpath of an image and its arguments", () => {
    const typed = ["kubectl", "get", "ds", "speaker", "-o", "jsonpath={..image} {..args}"];
    const text = 'quay.io/metallb/speaker:v0.14.8 ["--ignore-exclude-lb"]';
    expect(configsOf(jsonPathFormat, text, { command: typed })).toMatchObject([
      {
        component: "metallb",
        version: { value: "v0.14.8" },
        settings: { "ignore-exclude-lb": "true@1" },
      },
    ]);
  });
});

test("described nodes keep their annotations, long ones included", () => {
  const text = `Name:         n1
Annotations:  flannel.alpha.coreos.com/public-ip: 10.0.2.15
              k3s.io/node-args:
                ["server","--disable","traefik","--token","********","--kube-proxy-arg","proxy-m...
PodCIDR:      10.42.0.0/24
Name:         n2
PodCIDR:      10.42.1.0/24
`;
  const [first, second] = factsOf("node", describeFormat, text);
  expect(first.annotations.get("flannel.alpha.coreos.com/public-ip").value).toBe("10.0.2.15");
  expect(second).toMatchObject({ name: "n2", labels: undefined, podCidrs: [{ line: 7 }] });

  const [k3s] = configsOf(describeFormat, text);
  expect(k3s).toMatchObject({ component: "k3s", node: "n1", role: "server", whole: false });
  expect(k3s.settings).toEqual({ disable: "traefik@4" });
});

test("a described ConfigMap gives its files", () => {
  const text =
    "Name: kube-proxy\n\nData\n====\nconfig.conf:\n----\nkind: KubeProxyConfiguration\nmode: ipvs\n\nEvents:  <none>\n";
  expect(
    configsOf(describeFormat, text, { command: "kubectl describe cm kube-proxy" }),
  ).toMatchObject([{ component: "kube-proxy", whole: true, settings: { "proxy-mode": "ipvs@8" } }]);
});

test("no format throws on mutated or cut input", () => {
  const sample = fc.constantFrom(
    LIST,
    JSON_LIST,
    TABLE,
    DESCRIPTION,
    'k3s server --a "b" \\\n -c\n',
  );
  const insert = fc.constantFrom(
    "",
    "\n",
    "\t",
    '"',
    "{",
    "]",
    "- ",
    ": ",
    "&a ",
    "*a",
    "\n...\n",
    "|",
  );
  const edits = fc.array(fc.tuple(fc.nat(2000), fc.nat(40), insert), { maxLength: 6 });
  const survives = fc.property(sample, edits, (original, changes) => {
    const text = changes.reduce((sofar, [at, length, added]) => {
      const start = at % (sofar.length + 1);
      return sofar.slice(0, start) + added + sofar.slice(start + length);
    }, original);
    for (const format of [...kubeFormats, ...configFormats]) {
      for (const { line } of parseWith(format, text).facts) expect(line).toBeGreaterThan(0);
    }
  });
  fc.assert(survives, { seed: 3, numRuns: 100 });
});
