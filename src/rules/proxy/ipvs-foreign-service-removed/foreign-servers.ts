import {
  APISERVER_PORT,
  apiserverEndpoints,
  type Citation,
  type Config,
  cite,
  duration,
  formatIp,
  groupBy,
  type Host,
  hostsAt,
  type Ip,
  type IpPort,
  isDefined,
  type Located,
  type Message,
  parseIp,
  parsePort,
  proxiedAt,
  type Snapshot,
  settingIn,
  type Transport,
  virtualServerKey,
  wasSearchedFor,
} from "../../kit/index.ts";

const ONE_SYNC_MS = 5000;

/** An IPVS virtual server that something other than kube-proxy sets up. */
export interface ForeignServer extends IpPort {
  readonly protocol: Transport;
  readonly owner: "kube-vip" | "keepalived" | "ipvsadm";
  /** The hosts that should have it now. */
  readonly hosts: readonly Host[];
  readonly declarations: readonly Citation[];
  /** What its owner puts behind it, if that is shown in full, with ipvsadm's flag for the method. */
  readonly backends?: { readonly all: readonly IpPort[]; readonly flag: string };
}

/** By keepalived's and kube-vip's names for the methods that can be traced. */
const METHOD_FLAGS = new Map([
  ["nat", "-m"],
  ["masquerade", "-m"],
  ["dr", "-g"],
  ["directroute", "-g"],
]);

function backendsOf(servers: readonly Partial<IpPort>[], method = ""): ForeignServer["backends"] {
  const all = servers.flatMap(({ ip, port }) => (ip !== undefined && port ? { ip, port } : []));
  const flag = METHOD_FLAGS.get(method);
  return flag && all.length > 0 && all.length === servers.length ? { all, flag } : undefined;
}

export function foreignServers(snapshot: Snapshot): ForeignServer[] {
  const mentions = [
    ...snapshot.configs("kube-vip").flatMap((config) => ofKubeVip(snapshot, config)),
    ...ofKubeVipLog(snapshot),
    ...ofKeepalived(snapshot),
    ...ofCommands(snapshot),
    ...ofRepeatedDeletions(snapshot),
    ...ofEarlierState(snapshot),
  ];
  return [...groupBy(mentions, virtualServerKey).values()].map((same) => {
    const hosts = [...new Set(same.flatMap(({ hosts }) => hosts))];
    const declarations = same.flatMap(({ declarations }) => declarations);
    return { ...same[0], hosts, declarations };
  });
}

/** Only kube-vip's leader, which holds the address, has the virtual server. */
function ofKubeVip(snapshot: Snapshot, config: Config): ForeignServer[] {
  const setting = (key: string) => settingIn(config, key);
  const enabled = setting("lb_enable");
  const address = setting("address")?.value || setting("vip_address")?.value || "";
  const ip =
    parseIp(address) ?? snapshot.facts("hosts-entry").find(({ name }) => name === address)?.ip;
  if (enabled?.value.toLowerCase() !== "true" || ip === undefined) return [];

  const port =
    parsePort(setting("lb_port")?.value ?? setting("port")?.value ?? "") ?? APISERVER_PORT;
  const declarations = [cite(enabled, "lb_enable, with which kube-vip balances by IPVS")];
  const backends = backendsOf(
    apiserverEndpoints(snapshot).map((each) => ({ ip: each.ip, port: each.ports[0]?.port })),
    setting("lb_fwdmethod")?.value,
  );
  const hosts = holdersOf(snapshot, ip);
  return [{ owner: "kube-vip", protocol: "tcp", ip, port, hosts, declarations, backends }];
}

function ofKubeVipLog(snapshot: Snapshot): ForeignServer[] {
  return snapshot
    .messages("kube-vip-created-virtual-server")
    .flatMap((message): ForeignServer[] => {
      const { ip, port } = message;
      if (ip === undefined || port === undefined) return [];

      const holders = holdersOf(snapshot, ip);
      const hosts = holders.length > 0 ? holders : hostList(snapshot, message);
      const declarations = [cite(message, "kube-vip creates it")];
      return [{ owner: "kube-vip", protocol: "tcp", ip, port, hosts, declarations }];
    });
}

function ofKeepalived(snapshot: Snapshot): ForeignServer[] {
  const balancers = snapshot.facts("balancer").filter(({ software }) => software === "keepalived");
  return balancers.flatMap(({ protocol, listens, servers, forwarding }) => {
    return listens.flatMap(({ ip, port, ...at }): ForeignServer[] => {
      if (ip === undefined) return [];
      const hosts = [...hostList(snapshot, at), ...holdersOf(snapshot, ip)];
      return [
        {
          owner: "keepalived",
          protocol,
          ip,
          port,
          hosts,
          declarations: [cite(at, "keepalived sets it up")],
          backends: backendsOf(servers, forwarding),
        },
      ];
    });
  });
}

function ofCommands(snapshot: Snapshot): ForeignServer[] {
  return snapshot.facts("virtual-server").flatMap((server): ForeignServer[] => {
    if (!server.configuredOnly || !("ip" in server.match)) return [];
    const declarations = [cite(server, "added by hand")];
    return [{ owner: "ipvsadm", ...server.match, hosts: hostList(snapshot, server), declarations }];
  });
}

/** kube-proxy only masquerades, so a server that forwarded in another way was not its own. */
function ofEarlierState(snapshot: Snapshot): ForeignServer[] {
  return (snapshot.earlier?.hosts ?? []).flatMap((before) => {
    const host = snapshot.host(before.name);
    return before.facts("virtual-server").flatMap((server): ForeignServer[] => {
      const { match, realServers } = server;
      const isForeign = realServers.some(({ forward }) => forward && forward !== "masq");
      if (!host || !isForeign || !("ip" in match)) return [];

      const declarations = [
        cite(server, "it was there, and does not masquerade as kube-proxy's do"),
      ];
      const found: ForeignServer = { owner: "ipvsadm", ...match, hosts: [host], declarations };
      return absenceOn(host, found) ? [found] : [];
    });
  });
}

/** kube-proxy deletes a server of its own once. Twice means that something puts it back. */
function ofRepeatedDeletions(snapshot: Snapshot): ForeignServer[] {
  return snapshot.messages("proxy-deleted-virtual-server").flatMap((message): ForeignServer[] => {
    const { ip, port, count } = message;
    // A Service's TCP and UDP ports of one number are deleted together, and logged alike.
    const [first, last] = [message.time, message.latest.at(-1)?.time];
    const isSpread = first !== undefined && last !== undefined && last - first > ONE_SYNC_MS;
    if (ip === undefined || port === undefined || count < 2 || !isSpread) return [];
    if (proxiedAt(snapshot, ip).length > 0) return [];
    const hosts = hostList(snapshot, message);
    return [{ owner: "ipvsadm", protocol: "tcp", ip, port, hosts, declarations: [] }];
  });
}

function holdersOf(snapshot: Snapshot, ip: Ip): Host[] {
  return hostsAt(snapshot, ip).map(({ host }) => host);
}

function hostList(snapshot: Snapshot, at: Located): Host[] {
  return [snapshot.hostOf(at)].filter(isDefined);
}

export function isInKernel(host: Host, server: ForeignServer): boolean {
  const key = virtualServerKey(server);
  return host.facts("virtual-server").some(({ match, configuredOnly }) => {
    return (
      !configuredOnly && "ip" in match && match.ip === server.ip && virtualServerKey(match) === key
    );
  });
}

/** The complete listing that lacks it, on a host that should have it. */
export function absenceOn(host: Host, server: ForeignServer): Citation | undefined {
  const listing = host.listing("virtual-servers", { virtualServer: virtualServerKey(server) });
  if (!listing || isInKernel(host, server)) return undefined;
  return cite(listing, `the IPVS table of ${host.name} starts here, and lacks it`);
}

/** Someone searched ipvsadm's output for the address, and found nothing. */
export function searchedInVain(snapshot: Snapshot, { ip }: ForeignServer): boolean {
  return snapshot.readings.some(({ source, facts }) => {
    const searched = wasSearchedFor(source.excerpt, formatIp(ip));
    const found = facts.some(({ kind }) => kind === "virtual-server");
    return source.command?.[0] === "ipvsadm" && searched && !found;
  });
}

/** Leadership changes are rarer than this, and a log may have been filtered of them. */
const LONGEST_RECREATION_GAP_MS = 60 * 60_000;

/** kube-vip creates the server once for each leadership. More often means that it was deleted. */
export function recreation(snapshot: Snapshot, server: ForeignServer): Citation | undefined {
  const creations = snapshot.messages("kube-vip-created-virtual-server");
  return creations
    .filter(({ ip, port }) => ip === server.ip && port === server.port)
    .map((message) => repeatWithoutRestart(snapshot, message))
    .find(isDefined);
}

function repeatWithoutRestart(
  snapshot: Snapshot,
  { latest, source }: Message,
): Citation | undefined {
  const starts = snapshot.messages("kube-vip-started").filter((start) => start.source === source);
  const startLines = starts.flatMap((start) => start.latest.map(({ line }) => line));

  for (const [index, again] of latest.entries()) {
    const before = latest[index - 1];
    if (!before || startLines.some((line) => before.line < line && line < again.line)) continue;

    const gap = (again.time ?? Number.NaN) - (before.time ?? Number.NaN);
    if (Number.isNaN(gap)) return cite(again, "and creates it again");
    if (gap <= LONGEST_RECREATION_GAP_MS) {
      return cite(again, `and has to create it again ${duration(gap / 1000)} later`);
    }
  }
  return undefined;
}
