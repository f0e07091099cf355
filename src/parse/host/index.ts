import type { Format } from "../format.ts";
import { bridgeFdb } from "./bridge-fdb.ts";
import { conntrack } from "./conntrack.ts";
import { ipAddr } from "./ip-addr.ts";
import { ipNeigh } from "./ip-neigh.ts";
import { ipRoute } from "./ip-route.ts";
import { ipRule } from "./ip-rule.ts";
import { ipvsadm } from "./ipvsadm.ts";
import { lsmod } from "./lsmod.ts";
import { netstat } from "./netstat.ts";
import { ss } from "./ss.ts";
import { sysctl } from "./sysctl.ts";

export const hostFormats: readonly Format[] = [
  ipvsadm,
  bridgeFdb,
  ipAddr,
  ipNeigh,
  ipRoute,
  ipRule,
  sysctl,
  lsmod,
  ss,
  netstat,
  conntrack,
];
