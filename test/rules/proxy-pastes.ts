// Short pastes for the tests of kube-proxy's rules, spelt as the tools print them.

export function run(host, command, output) {
  return `root@${host}:~# ${command}\n${output}\n`;
}

function table(rows) {
  const cells = rows.map((row) => row.split(" "));
  const widthOf = (column) => Math.max(...cells.map((row) => row[column].length)) + 3;
  return cells
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widthOf(column)))
        .join("")
        .trimEnd(),
    )
    .join("\n");
}

/** Each row is NAME ADDRESS, and optionally a status. */
export function nodes(rows, version = "v1.29.4") {
  const lines = rows.map((row) => {
    const [name, address, status = "Ready"] = row.split(" ");
    return `${name} ${status} <none> 9d ${version} ${address} <none>`;
  });
  const heading = "NAME STATUS ROLES AGE VERSION INTERNAL-IP EXTERNAL-IP";
  return run("desk", "kubectl get nodes -o wide", table([heading, ...lines]));
}

/** Each row is NAME TYPE CLUSTER-IP EXTERNAL-IP PORTS. */
export function services(...rows) {
  const heading = "NAME TYPE CLUSTER-IP EXTERNAL-IP PORT(S) AGE";
  return run(
    "desk",
    "kubectl -n shop get svc",
    table([heading, ...rows.map((row) => `${row} 9d`)]),
  );
}

export function endpoints(name, addresses) {
  const output = `NAME   ENDPOINTS   AGE\n${name}   ${addresses}   9d`;
  return run("desk", `kubectl -n shop get endpoints ${name}`, output);
}

/** Each row is NAME ADDRESS NODE LABELS, and optionally READY. */
export function pods(...rows) {
  const lines = rows.map((row) => {
    const [name, address, node, labels, ready = "1/1"] = row.split(" ");
    return `${name} ${ready} Running 0 9d ${address} ${node} ${labels}`;
  });
  const heading = "NAME READY STATUS RESTARTS AGE IP NODE LABELS";
  return run("desk", "kubectl -n shop get pods -o wide --show-labels", table([heading, ...lines]));
}

/** The Service shop/web. `spec` adds fields, and `ingress` load-balancer entries. */
export function webService(spec, ingress = []) {
  const service = {
    apiVersion: "v1",
    kind: "Service",
    metadata: { name: "web", namespace: "shop" },
    spec: {
      type: "LoadBalancer",
      clusterIP: "10.96.7.7",
      selector: { app: "web" },
      ports: [{ port: 80, targetPort: 8080, nodePort: 30080, protocol: "TCP" }],
      ...spec,
    },
    status: { loadBalancer: { ingress } },
  };
  return run("desk", "kubectl -n shop get svc web -o json", JSON.stringify(service, null, 2));
}

export function proxyConfig(settings) {
  const document = `apiVersion: kubeproxy.config.k8s.io/v1alpha1\nkind: KubeProxyConfiguration\n${settings}`;
  return run("desk", "cat kube-proxy.yaml", document);
}

export function runningMode(host, mode) {
  return run(host, "curl -s localhost:10249/proxyMode", mode);
}

/** Each entry is DEVICE PREFIX. */
export function addresses(host, ...entries) {
  const lines = ["lo 127.0.0.1/8", ...entries].map((entry, index) => {
    const [device, prefix] = entry.split(" ");
    return `${index + 1}: ${device}    ${prefix.includes(":") ? "inet6" : "inet"} ${prefix} scope global ${device}`;
  });
  return run(host, "ip -o addr", lines.join("\n"));
}

/** Virtual servers with their real servers, each of which may be followed by a weight. */
export function ipvsadm(host, servers, command = "ipvsadm -Ln") {
  const lines = Object.entries(servers).flatMap(([server, reals]) => [
    `TCP  ${server} rr`,
    ...reals.map((real) => {
      const [address, weight = 1] = real.split(" ");
      return `  -> ${address}            Masq    ${weight}      0          0`;
    }),
  ]);
  const heading = [
    "IP Virtual Server version 1.2.1 (size=4096)",
    "Prot LocalAddress:Port Scheduler Flags",
    "  -> RemoteAddress:Port           Forward Weight ActiveConn InActConn",
  ];
  return run(host, command, [...(command.includes("|") ? [] : heading), ...lines].join("\n"));
}

/** kube-proxy's nat table for shop/web at 10.96.7.7:80, with one backend. */
export function natTable(host, backend) {
  return run(
    host,
    "iptables-save -t nat",
    `*nat
:PREROUTING ACCEPT [0:0]
:OUTPUT ACCEPT [0:0]
:KUBE-SERVICES - [0:0]
:KUBE-SVC-AAAA2222AAAA2222 - [0:0]
:KUBE-SEP-BBBB3333BBBB3333 - [0:0]
-A PREROUTING -j KUBE-SERVICES
-A OUTPUT -j KUBE-SERVICES
-A KUBE-SERVICES -d 10.96.7.7/32 -p tcp -m comment --comment "shop/web cluster IP" -m tcp --dport 80 -j KUBE-SVC-AAAA2222AAAA2222
-A KUBE-SVC-AAAA2222AAAA2222 -j KUBE-SEP-BBBB3333BBBB3333
-A KUBE-SEP-BBBB3333BBBB3333 -p tcp -m comment --comment "shop/web" -m tcp -j DNAT --to-destination ${backend}
COMMIT`,
  );
}

/** Each line is MM:SS and a message. */
export function proxyLog(...lines) {
  const stamped = lines.map(
    (line) => `E0310 08:${line.slice(0, 5)}.000000       1 proxier.go:100] ${line.slice(6)}`,
  );
  return run("desk", "kubectl -n kube-system logs kube-proxy-x7k2p", stamped.join("\n"));
}

export const API_SERVICE = { "10.96.0.1:443": ["10.5.0.1:6443"] };
export const TWO_NODES = nodes(["oak 10.5.0.1", "elm 10.5.0.2"]);
export const WEB = services("web ClusterIP 10.96.7.7 <none> 80/TCP");
export const IPVS = proxyConfig("mode: ipvs");

/** As `pods`, without the labels. Each row is NAME ADDRESS NODE. */
export function unlabelledPods(rows, options = "") {
  const lines = rows.map((row) => row.replace(" ", " 1/1 Running 0 9d "));
  const heading = "NAME READY STATUS RESTARTS AGE IP NODE";
  return run("desk", `kubectl -n shop get pods -o wide${options}`, table([heading, ...lines]));
}
