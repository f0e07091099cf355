import type { Rule } from "../rule.ts";
import { apiserverAdvertiseWrong } from "./apiserver-advertise-wrong.ts";
import { clusterCidrMismatch } from "./cluster-cidr-mismatch.ts";
import { clusterDnsMismatch } from "./cluster-dns-mismatch.ts";
import { cniConfigShadowed } from "./cni-config-shadowed.ts";
import { conntrackStaleUdp } from "./conntrack-stale-udp.ts";
import { conntrackTableFull } from "./conntrack-table-full.ts";
import { dnsForwardLoop } from "./dns-forward-loop.ts";
import { duplicateAddress } from "./duplicate-address.ts";
import { hostportConflict } from "./hostport-conflict.ts";
import { hostportStaleRule } from "./hostport-stale-rule.ts";
import { lbControllerConflict } from "./lb-controller-conflict.ts";
import { lbNodesExcluded } from "./lb-nodes-excluded.ts";
import { lbPoolNotAdvertised } from "./lb-pool-not-advertised.ts";
import { serviceAddressConflict } from "./service-address-conflict.ts";

export const clusterRules: readonly Rule[] = [
  cniConfigShadowed,
  clusterCidrMismatch,
  apiserverAdvertiseWrong,
  duplicateAddress,
  serviceAddressConflict,
  hostportStaleRule,
  hostportConflict,
  conntrackTableFull,
  conntrackStaleUdp,
  lbControllerConflict,
  lbNodesExcluded,
  lbPoolNotAdvertised,
  clusterDnsMismatch,
  dnsForwardLoop,
];
