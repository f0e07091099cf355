import { isDefined, unique, uniqueBy } from "../../base/collections.ts";
import type { Config } from "../../model/facts/config.ts";
import { type KubeObject, qualifiedName, type Service } from "../../model/facts/kube.ts";
import { type Located, stated } from "../../model/facts/source.ts";
import { servicesInEbpf } from "../../model/platform/plugin-of.ts";
import { frontendKey } from "../../model/programmed/lookup.ts";
import type { Mechanism } from "../../model/programmed/types.ts";
import { configuredMode, proxyMode } from "../../model/query/proxy.ts";
import { isProxied, servicesAt, usesTopology } from "../../model/query/services.ts";
import type { Edit } from "../../model/snapshot/edits.ts";
import type { Host, Snapshot } from "../../model/snapshot/snapshot.ts";
import type { Simulation } from "../simulation.ts";
import { simulatedAt } from "../sources.ts";
import type { Effect } from "../types.ts";
import { syncIptables } from "./iptables.ts";
import { ipvsSysctls, syncIpvs } from "./ipvs.ts";
import { clearOtherModes } from "./leftovers.ts";
import { syncNftables } from "./nftables.ts";
import { frontendsOf, type KernelEdits, plansOf, type Sync } from "./plan.ts";
import { type Readiness, readinessFor } from "./readiness.ts";

/** Services times nodes. Simulated rules are not shared between nodes, as captured ones are. */
const MOST_REWRITTEN = 20_000;

function hostsWithProxy(snapshot: Snapshot): Host[] {
  const kinds = ["firewall-table", "virtual-server", "address"] as const;
  return snapshot.hosts.filter(
    (host) => host.isNode && kinds.some((kind) => host.facts(kind).length > 0),
  );
}

function editsOn({ name: host }: Host, { removed, put }: KernelEdits): Edit[] {
  return [
    ...removed.map((fact): Edit => ({ action: "remove", fact, host })),
    ...put.map((fact): Edit => ({ action: "put", fact, host })),
  ];
}

function run(sync: Sync, mode: Mechanism): Edit[] {
  if (mode === "ipvs") {
    const { removed, put } = syncIpvs(sync);
    return editsOn(sync.host, { removed, put: sync.starts ? [...put, ...ipvsSysctls(sync)] : put });
  }
  const old = sync.oldAddresses.map((ip) => (typeof ip === "number" ? 4 : 6));
  const families = unique([...sync.plans.map(({ family }) => family), ...old]);
  const put = families.flatMap((family) =>
    (mode === "iptables" ? syncIptables : syncNftables)(sync, family),
  );
  return editsOn(sync.host, { removed: [], put });
}

function noteUnmodelled(simulation: Simulation, service: Service, at: Located): void {
  const name = `Service ${qualifiedName(service)}`;
  const dialled = frontendsOf(service).flatMap(({ ip }) => ip ?? []);
  const cannot = (text: string) => simulation.cannotModel(at, text, { dialled });
  if (service.sourceRanges?.length)
    cannot(`The nodes' rules for loadBalancerSourceRanges of ${name} are not modelled.`);
  if (usesTopology(service))
    cannot(`Which zone's or node's endpoints ${name} prefers is not modelled.`);
  const isUnknown = simulation.snapshot.endpointsOf(service)?.whole === false;
  if (isUnknown && isProxied(service))
    cannot(
      `Not all pods of ${name} have a known address, so the way to them through the nodes is not traced.`,
    );
}

/** Rules are dropped by their address and port, so all Services that claim one are written anew. */
function rivalsOf(snapshot: Snapshot, { namespace, name }: KubeObject): Service[] {
  const service = snapshot.service(namespace, name);
  return (service ? frontendsOf(service) : []).flatMap((frontend) => {
    const others = frontend.ip === undefined ? [] : servicesAt(snapshot, frontend.ip);
    return others.filter((other) => {
      return frontendsOf(other).some((each) => frontendKey(each) === frontendKey(frontend));
    });
  });
}

/** Programs the Services whose objects or endpoints these effects changed, on every node. */
export function syncServices(
  simulation: Simulation,
  before: Snapshot,
  effects: readonly Effect[],
): void {
  const { snapshot } = simulation;
  const touched = effects.flatMap(({ at, before: was, after: is }) => {
    const fact = is ?? was;
    return fact?.kind === "service" || fact?.kind === "endpoints" ? [{ at, fact }] : [];
  });
  const sharing = touched.flatMap(({ at, fact }) => {
    return rivalsOf(before, fact).map((rival) => ({ at, fact: rival }));
  });
  const all = uniqueBy([...touched, ...sharing], ({ fact }) => qualifiedName(fact));
  const changed = all.map(({ at, fact }) => ({
    at,
    old: before.service(fact.namespace, fact.name),
    current: snapshot.service(fact.namespace, fact.name),
  }));
  const [first] = changed;
  const hosts = first ? hostsWithProxy(snapshot) : [];
  if (!first || hosts.length === 0) return;
  if (servicesInEbpf(snapshot)) {
    simulation.cannotModel(
      first.at,
      "Services are handled outside netfilter here, so only the objects are judged.",
    );
    return;
  }

  for (const { at, current } of changed) if (current) noteUnmodelled(simulation, current, at);
  const old = changed.flatMap((each) => (each.old ? frontendsOf(each.old) : []));
  const frontends = new Set(old.map(frontendKey));
  const oldAddresses = unique(old.map(({ ip }) => ip).filter(isDefined));

  const edits = hosts.flatMap((host) => {
    const mode = proxyMode(snapshot, host)?.value;
    if (!mode) {
      simulation.cannotModel(
        first.at,
        "kube-proxy's mode is not known, so the nodes' rules stay as captured.",
        { nodes: [host.name] },
      );
      return [];
    }
    simulation.assume("kube-proxy runs on every node, and programs the change.");
    const plans = changed.flatMap(({ at, current }) =>
      current ? plansOf(snapshot, host, current, simulatedAt(at)) : [],
    );
    const at = simulatedAt(first.at);
    return run(
      { snapshot, host, at, plans, frontends, oldAddresses, dropsOthers: false, starts: false },
      mode,
    );
  });
  simulation.edit(edits);
}

/**
 * kube-proxy starts in the mode that it is set to, and writes all of its rules anew.
 * `before` is the cluster with its old settings, which may be all that shows the old mode.
 */
export function restartProxy(
  simulation: Simulation,
  at: Located,
  nodes?: readonly string[],
  before = simulation.snapshot,
): void {
  const base = simulation.snapshot;
  const names = nodes?.map((name) => base.host(name)?.name);
  const isMeant = ({ name }: Host) => names?.includes(name) ?? true;
  const hosts = hostsWithProxy(base).filter(isMeant);
  const obstacle = obstacleToRestart(base, hosts);
  if (obstacle) simulation.cannotModel(at, obstacle, { nodes });

  const wanted = (host?: Host) =>
    ((host && configuredMode(host)) ?? configuredMode(base) ?? proxyMode(base, host))?.value;
  const unable = base.hosts.filter((host) => {
    const mode = host.isNode && isMeant(host) ? wanted(host) : undefined;
    const from = proxyMode(before, before.host(host.name))?.value;
    return mode && !isReady(simulation, at, readinessFor(base, host, from, mode));
  });
  const able = obstacle ? [] : hosts.filter((host) => !unable.includes(host));
  const starting = able.flatMap((host) => {
    const mode = wanted(host);
    const why = obstacleToMode(base, host, mode);
    if (why) simulation.cannotModel(at, why, { nodes: [host.name] });
    return mode && !why
      ? [{ name: host.name, mode, isNew: mode !== proxyMode(base, host)?.value }]
      : [];
  });

  simulation.edit(
    starting.flatMap(({ name, mode }) => {
      const host = base.host(name);
      if (!host) return [];
      return [
        ...editsOn(host, clearOtherModes(host, mode, simulatedAt(at))),
        ...runningAs(host, mode, at),
      ];
    }),
  );
  const { snapshot } = simulation;
  simulation.edit(
    starting.flatMap(({ name, mode, isNew }) => {
      const host = snapshot.host(name);
      return host ? run(fullSync(simulation, host, at, isNew), mode) : [];
    }),
  );
}

function obstacleToRestart(snapshot: Snapshot, hosts: readonly Host[]): string | undefined {
  const services = snapshot.facts("service").length;
  if (hosts.length === 0)
    return "The node's rules were not captured, so what kube-proxy would write there is not known.";
  if (servicesInEbpf(snapshot)) return "Services are handled outside netfilter here.";
  if (services === 0)
    return "No Service was captured, so what kube-proxy would write is not known.";
  if (services * hosts.length <= MOST_REWRITTEN) return undefined;
  return `A restart of kube-proxy is modelled for up to ${MOST_REWRITTEN} Services times nodes.`;
}

function obstacleToMode(
  snapshot: Snapshot,
  host: Host,
  mode: Mechanism | undefined,
): string | undefined {
  if (!mode) return "kube-proxy's mode is not known.";
  if (mode === proxyMode(snapshot, host)?.value) return undefined;
  if (snapshot.listing("services")) return undefined;
  return "A change of mode is modelled only with a list of all Services.";
}

/** Says what stands against a mode. False if kube-proxy would not start. */
function isReady(simulation: Simulation, at: Located, readiness: Readiness): boolean {
  const { obstacles, concerns, assumptions } = readiness;
  for (const text of obstacles) simulation.refuse(at, text);
  for (const text of concerns) simulation.cannotModel(at, text);
  for (const text of assumptions) simulation.assume(text);
  return obstacles.length === 0;
}

/** Replaces what kube-proxy said of itself before it was restarted. */
function runningAs(host: Host, mode: Mechanism, at: Located): Edit[] {
  const place = simulatedAt(at);
  const settings = new Map([["proxy-mode", [stated(place, mode)]]]);
  const running: Config = {
    kind: "config",
    ...place,
    component: "kube-proxy",
    form: "running",
    settings,
    whole: false,
  };
  const said = host.configs("kube-proxy").filter(({ form }) => form === "running");
  return editsOn(host, {
    removed: [...said, ...host.messages("proxy-running-mode")],
    put: [running],
  });
}

/** In the same mode, a Service whose endpoints are not known keeps the rules that it has. */
function fullSync(simulation: Simulation, host: Host, asked: Located, isNewMode: boolean): Sync {
  const { snapshot } = simulation;
  const at = simulatedAt(asked);
  const services = snapshot.facts("service").filter(({ isManifest }) => !isManifest);
  const planned = services.map((service) => ({
    service,
    plans: plansOf(snapshot, host, service, at),
  }));
  const isRewritten = ({ service, plans }: (typeof planned)[number]) => {
    const isPlain = !service.sourceRanges?.length && !usesTopology(service);
    return isNewMode || (isPlain && plans.every(({ whole }) => whole));
  };
  const [rewritten, kept] = [
    planned.filter(isRewritten),
    planned.filter((each) => !isRewritten(each)),
  ];
  for (const { service } of rewritten) noteUnmodelled(simulation, service, asked);
  if (kept.length > 0)
    simulation.assume(
      "kube-proxy keeps its rules for Services with source ranges, topology or unknown endpoints.",
    );

  const dropsOthers = snapshot.listing("services") !== undefined;
  const listed = (dropsOthers ? kept : rewritten).flatMap(({ service }) => frontendsOf(service));
  const plans = rewritten.flatMap((each) => each.plans);
  const frontends = new Set(listed.map(frontendKey));
  return { snapshot, host, at, plans, frontends, dropsOthers, oldAddresses: [], starts: true };
}
