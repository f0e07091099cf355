import { randomUUID } from "node:crypto";
import { gzipSync } from "node:zlib";
import { dump } from "js-yaml";
import { tarOf } from "../../intake/support.ts";
import { ipAddr, ipvsadm } from "../../support/samples.ts";

export const RULE = "ipvs-node-ip-captured";

const NODES = { master1: "10.0.0.1", worker1: "10.0.0.2" };

function list(items) {
  return dump({ apiVersion: "v1", items, kind: "List", metadata: { resourceVersion: "" } });
}

/**
 * Two nodes, where each Service in `faulty` has an address of master1 as an external one. No two
 * captures have the same bytes. Those with the same `uids` are of one cluster.
 */
export function captureFiles({ uids = randomUUID(), faulty = ["web"] } = {}) {
  const taken = faulty.map((_, index) => `10.0.${index}.1`);
  const nodes = Object.entries(NODES).map(([name, address]) => ({
    apiVersion: "v1",
    kind: "Node",
    metadata: { name, uid: `${uids}-${name}`, resourceVersion: randomUUID() },
    status: {
      addresses: (name === "master1" ? [...new Set([address, ...taken])] : [address]).map((ip) => ({
        address: ip,
        type: "InternalIP",
      })),
      conditions: [{ status: "True", type: "Ready" }],
    },
  }));
  const services = [...new Set(["web", ...faulty])].map((name, index) => ({
    apiVersion: "v1",
    kind: "Service",
    metadata: { name, namespace: "shop" },
    spec: {
      clusterIP: `10.96.${index}.20`,
      externalIPs: faulty.includes(name) ? [taken[faulty.indexOf(name)]] : [],
      ports: [{ port: 80, protocol: "TCP" }],
      type: "ClusterIP",
    },
  }));

  const files = { "cluster/nodes.yaml": list(nodes), "cluster/services.yaml": list(services) };
  const bound = [...services.map(({ spec }) => spec.clusterIP), ...taken];
  for (const [name, address] of Object.entries(NODES)) {
    const devices = { eth0: [`${address}/24`], "kube-ipvs0": bound.map((ip) => `${ip}/32`) };
    const servers = bound.map((ip) => [`${ip}:80`, ["10.244.0.5:80"]]);
    files[`nodes/${name}/ip-addr.txt`] = ipAddr(devices);
    files[`nodes/${name}/ipvsadm.txt`] = ipvsadm(Object.fromEntries(servers));
    files[`nodes/${name}/ip-route.txt`] =
      `10.0.0.0/24 dev eth0 proto kernel scope link src ${address}\n`;
  }
  return files;
}

export async function archiveOf(files) {
  return gzipSync(await tarOf(files));
}

export function capture(options?) {
  return archiveOf(captureFiles(options));
}

export function formOf(files, fields = {}) {
  const form = new FormData();
  for (const [name, content] of Object.entries(files))
    form.append("file", new Blob([content]), name);
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  return form;
}

export function faultOf(bundle) {
  return bundle.findings.find((finding) => finding.rule === RULE);
}

/** A name that no other test on the same server uses. */
export function fresh(prefix: string) {
  return `${prefix}${randomUUID().slice(0, 8)}`;
}

export function daysAgo(days: number) {
  return new Date(Date.now() - days * 86_400_000).toISOString();
}
