import { familyOf } from "../net/ip.ts";
import type { Chain, FirewallTable } from "./firewall.ts";
import { type VirtualServer, virtualServerKey } from "./host-facts.ts";
import { findBackends, serviceNamedIn } from "./programmed-backends.ts";
import { type Entry, EntryIndex, sameFrontend } from "./programmed-entries.ts";
import { looseBackendsOf, mechanismOf, refusalsOf } from "./programmed-labels.ts";
import type {
  Frontend,
  LooseBackend,
  Mechanism,
  Programmed,
  ProgrammedService,
  Refusal,
} from "./programmed-types.ts";
import { derived, type Host } from "./snapshot.ts";
import type { Located } from "./source.ts";

const MECHANISMS: readonly Mechanism[] = ["ipvs", "iptables", "nftables"];
const KUBE_PROXY_CHAIN = /^(KUBE-(SVC|SVL|EXT|XLB|FW)|service|external)-[A-Z0-9]{8}/;

/** IPVS, iptables and nftables in one form. */
export const programmedServices: (host: Host) => Programmed = derived(
  (host: Host) => new HostProgram(host),
);

class HostProgram implements Programmed {
  private readonly host: Host;
  private readonly tables: readonly FirewallTable[];
  private readonly indexes: readonly EntryIndex[];
  private serversByPort: Map<number, VirtualServer[]> | undefined;
  private knownMechanisms: readonly Mechanism[] | undefined;
  private knownRefusals: readonly Refusal[] | undefined;

  constructor(host: Host) {
    this.host = host;
    this.tables = host.facts("firewall-table");
    this.indexes = this.tables
      .filter(({ backend, name }) => backend === "nftables" || name === "nat")
      .map((table) => new EntryIndex(table));
  }

  mechanisms(): readonly Mechanism[] {
    this.knownMechanisms ??= MECHANISMS.filter((mechanism) => {
      for (const service of this.all(mechanism)) if (service.byKubeProxy) return true;
      return false;
    });
    return this.knownMechanisms;
  }

  *all(mechanism?: Mechanism): Iterable<ProgrammedService> {
    if (mechanism === undefined || mechanism === "ipvs") {
      for (const server of this.host.facts("virtual-server")) yield* serviceOfServer(server);
    }
    for (const index of this.indexes) {
      if (mechanism !== undefined && mechanism !== mechanismOf(index.table)) continue;
      for (const entry of index.all()) yield* serviceOfEntry(index.table, entry);
    }
  }

  at(frontend: Frontend): ProgrammedService[] {
    const byRules = this.indexes.flatMap((index) => {
      return index.at(frontend).flatMap((entry) => serviceOfEntry(index.table, entry));
    });
    return [...this.serversAt(frontend).flatMap(serviceOfServer), ...byRules];
  }

  refusals(): readonly Refusal[] {
    this.knownRefusals ??= this.tables.flatMap(refusalsOf);
    return this.knownRefusals;
  }

  looseBackends(): readonly LooseBackend[] {
    return this.indexes.flatMap(({ table }) => (table.whole ? [] : looseBackendsOf(table)));
  }

  provesAbsent(frontend: Frontend, mechanism: Mechanism): Located | undefined {
    if (mechanism === "ipvs") return this.provesNoServer(frontend);

    const tables = this.tables.filter((table) => {
      return mechanismOf(table) === mechanism && table.family === frontend.family;
    });
    const own = tables.filter(
      ({ name }) => name === (mechanism === "iptables" ? "nat" : "kube-proxy"),
    );
    const isRefused = this.refusals().some((refusal) => {
      return (
        refusal.mechanism === mechanism &&
        refusal.frontend &&
        sameFrontend(refusal.frontend, frontend)
      );
    });
    if (isRefused || this.at(frontend).some((found) => found.mechanism === mechanism))
      return undefined;

    if (own.length > 0)
      return own.map((table) => wholeDispatch(table, frontend)).reduce((a, b) => b && a);
    const listed = mechanism === "iptables" ? "firewall-tables" : "nft-tables";
    return this.host.listing(listed, { family: frontend.family });
  }

  private provesNoServer(frontend: Frontend): Located | undefined {
    const { protocol, ip, port, family } = frontend;
    if (ip === undefined) {
      const isServed = this.serversOnPort(port).some(({ match }) => {
        return "ip" in match && match.protocol === protocol && familyOf(match.ip) === family;
      });
      return isServed ? undefined : this.host.listing("virtual-servers", { family });
    }
    if (this.serversAt(frontend).length > 0) return undefined;
    const virtualServer = virtualServerKey({ protocol, ip, port });
    return this.host.listing("virtual-servers", { family, virtualServer });
  }

  private serversAt({ protocol, ip, port }: Frontend): VirtualServer[] {
    return this.serversOnPort(port).filter(({ match }) => {
      return "ip" in match && match.ip === ip && match.protocol === protocol;
    });
  }

  private serversOnPort(port: number): readonly VirtualServer[] {
    if (!this.serversByPort) {
      this.serversByPort = new Map();
      for (const server of this.host.facts("virtual-server")) {
        if (!("port" in server.match)) continue;
        const servers = this.serversByPort.get(server.match.port) ?? [];
        servers.push(server);
        this.serversByPort.set(server.match.port, servers);
      }
    }
    return this.serversByPort.get(port) ?? [];
  }
}

/** The chain or map where kube-proxy would put this frontend, if all of it can be read. */
function wholeDispatch(table: FirewallTable, { ip }: Frontend): Located | undefined {
  const wholeTable = table.whole ? table : undefined;
  if (table.backend === "nftables") {
    const map = table.set(ip === undefined ? "service-nodeports" : "service-ips");
    return map?.whole ? map : wholeTable;
  }
  const chain = table.chain(ip === undefined ? "KUBE-NODEPORTS" : "KUBE-SERVICES");
  if (!chain) return wholeTable;
  return isLegible(chain) ? chain : undefined;
}

const isLegible = derived((chain: Chain) => {
  return (
    chain.whole &&
    chain.rules.every(({ matches }) => matches.every(({ type }) => type !== "unknown"))
  );
});

function serviceOfServer(server: VirtualServer): ProgrammedService[] {
  const { source, line, match, whole } = server;
  if ("mark" in match) return [];
  const frontend = {
    protocol: match.protocol,
    family: familyOf(match.ip),
    ip: match.ip,
    port: match.port,
  };
  const backends = server.realServers;
  return [{ source, line, mechanism: "ipvs", frontend, backends, whole, byKubeProxy: true }];
}

function serviceOfEntry(table: FirewallTable, entry: Entry): ProgrammedService[] {
  const { source, line, frontend, actions, comment } = entry;
  const target = actions.find((action) => "chain" in action)?.chain ?? "";
  const byKubeProxy = KUBE_PROXY_CHAIN.test(target);
  const backends = findBackends(table, actions, entry, frontend.port);
  if (!byKubeProxy && backends.backends.length === 0) return [];

  const service = serviceNamedIn(comment) ?? serviceNamedIn(target);
  const mechanism = mechanismOf(table);
  return [{ source, line, mechanism, frontend, byKubeProxy, service, ...backends }];
}
