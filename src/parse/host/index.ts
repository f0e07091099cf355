import type { Format } from "../format.ts";
import { arp } from "./arp.ts";
import { arping } from "./arping.ts";
import { brctl } from "./brctl.ts";
import { bridgeFdb } from "./bridge-fdb.ts";
import { bridgeLink } from "./bridge-link.ts";
import { collectorManifest } from "./collector-manifest.ts";
import { conntrack } from "./conntrack.ts";
import { etcHosts } from "./etc-hosts.ts";
import { ethtool } from "./ethtool.ts";
import { firewallManager } from "./firewall-manager.ts";
import { healthCheck } from "./health-check.ts";
import { hostname } from "./hostname.ts";
import { ifconfig } from "./ifconfig.ts";
import { ipAddr } from "./ip-addr.ts";
import { ipNeigh } from "./ip-neigh.ts";
import { ipRoute } from "./ip-route.ts";
import { ipRouteGet } from "./ip-route-get.ts";
import { ipRule } from "./ip-rule.ts";
import { ipvsadm } from "./ipvsadm.ts";
import { linkSizes } from "./link-sizes.ts";
import { lsmod } from "./lsmod.ts";
import { lsof } from "./lsof.ts";
import { netstat } from "./netstat.ts";
import { routeTable } from "./route-table.ts";
import { ss } from "./ss.ts";
import { sysctl } from "./sysctl.ts";

export const hostFormats: readonly Format[] = [
  ipvsadm,
  bridgeFdb,
  bridgeLink,
  brctl,
  ipAddr,
  ifconfig,
  linkSizes,
  ipNeigh,
  arp,
  ipRouteGet,
  ipRoute,
  routeTable,
  ipRule,
  sysctl,
  lsmod,
  ss,
  netstat,
  lsof,
  healthCheck,
  conntrack,
  ethtool,
  arping,
  hostname,
  etcHosts,
  firewallManager,
  collectorManifest,
];
