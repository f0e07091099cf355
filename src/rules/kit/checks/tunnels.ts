import { isDefined } from "../../../base/collections.ts";
import type { Located } from "../../../model/facts/source.ts";
import type { Encapsulation } from "../../../model/platform/plugins/plugin.ts";
import { PLUGINS, tunnelNamed } from "../../../model/platform/plugins/ranked.ts";
import { devicesOf } from "../../../model/query/cluster.ts";
import { derived, type Host, type Snapshot } from "../../../model/snapshot/snapshot.ts";

export interface Overlay extends Encapsulation {
  readonly device: string;
  readonly at: Located;
}

function overlayNamed(device: string, at: Located, port?: number): Overlay[] {
  const known = tunnelNamed(device);
  return known ? [{ ...known, port: port || known.port, device, at }] : [];
}

/** The tunnel devices that carry pod traffic. Loading a module leaves an idle tunl0 behind. */
export const overlaysOn = derived((host: Host): readonly Overlay[] => {
  const routed = new Set(
    host
      .facts("route")
      .flatMap(({ type, nextHops }) =>
        type === "unicast" ? nextHops.map((hop) => hop.device) : [],
      ),
  );
  const routesAreListed = host.listing("routes", { family: 4, table: "main" }) !== undefined;
  const showsBgpPeers = host
    .facts("route")
    .some(({ protocol, nextHops }) => protocol === "bird" && nextHops[0]?.via !== undefined);

  return [...devicesOf(host)].flatMap(([device, at]) => {
    const link = host.link(device);
    const needsNoRoute = tunnelNamed(device)?.needsNoRoute;
    const showsItsRoutes = routesAreListed || (device === "tunl0" && showsBgpPeers);
    const isIdle = link?.up === false || (showsItsRoutes && !routed.has(device) && !needsNoRoute);
    return isIdle ? [] : overlayNamed(device, at, link?.tunnel?.port);
  });
});

/** Where a host's devices were not captured, the plugin's settings still tell which it has. */
export function expectedOverlays(snapshot: Snapshot, host: Host): readonly Overlay[] {
  const seen = overlaysOn(host);
  if (seen.length > 0 || host.listing("links")) return seen;

  const wanted = PLUGINS.map((plugin) => plugin.configuredTunnel?.(snapshot, host)).find(isDefined);
  return wanted ? overlayNamed(wanted.device, wanted.at, wanted.port) : [];
}
