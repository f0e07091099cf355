import type { Rule } from "../rule.ts";
import { bridgeNetfilterOff } from "./bridge-netfilter-off.ts";
import { cidrOverlap } from "./cidr-overlap.ts";
import { clusterPortBlocked } from "./cluster-port-blocked.ts";
import { cniBridgeStale } from "./cni-bridge-stale.ts";
import { forwardDropped } from "./forward-dropped.ts";
import { ipForwardOff } from "./ip-forward-off.ts";
import { iptablesBackendSplit } from "./iptables-backend-split.ts";
import { mtuMismatch } from "./mtu-mismatch.ts";
import { overlayWrongInterface } from "./overlay-wrong-interface.ts";
import { pathBroken } from "./path-broken.ts";
import { podRouteMissing } from "./pod-route-missing.ts";
import { rpFilterDrop } from "./rp-filter-drop.ts";
import { vxlanChecksumOffload } from "./vxlan-checksum-offload.ts";

/** A broken path goes to the first rule that explains it, so causes stand before their look-alikes. */
export const networkRules: readonly Rule[] = [
  ipForwardOff,
  iptablesBackendSplit,
  forwardDropped,
  clusterPortBlocked,
  bridgeNetfilterOff,
  cniBridgeStale,
  cidrOverlap,
  overlayWrongInterface,
  podRouteMissing,
  rpFilterDrop,
  mtuMismatch,
  vxlanChecksumOffload,
  pathBroken,
];
