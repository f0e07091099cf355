import type { Rule } from "../rule.ts";
import { apiserverLbStaleSessions } from "./apiserver-lb-stale-sessions.ts";
import { ipvsForeignServiceRemoved } from "./ipvs-foreign-service-removed.ts";
import { ipvsNodeIpCaptured } from "./ipvs-node-ip-captured.ts";
import { ipvsStrictArpOff } from "./ipvs-strict-arp-off.ts";
import { localPolicyNoEndpoint } from "./local-policy-no-endpoint.ts";
import { proxyModeFallback } from "./proxy-mode-fallback.ts";
import { proxyModeLeftovers } from "./proxy-mode-leftovers.ts";
import { proxyNodeNameMismatch } from "./proxy-node-name-mismatch.ts";
import { proxyServiceNotProgrammed } from "./proxy-service-not-programmed.ts";
import { proxySettingIgnored } from "./proxy-setting-ignored.ts";
import { proxyStaleBackends } from "./proxy-stale-backends.ts";
import { proxySyncFailing } from "./proxy-sync-failing.ts";
import { serviceNoEndpoints } from "./service-no-endpoints.ts";
import { servicelbSingleFamily } from "./servicelb-single-family.ts";

export const proxyRules: readonly Rule[] = [
  ipvsNodeIpCaptured,
  ipvsForeignServiceRemoved,
  apiserverLbStaleSessions,
  proxySyncFailing,
  proxyModeLeftovers,
  proxyModeFallback,
  proxySettingIgnored,
  proxyNodeNameMismatch,
  proxyServiceNotProgrammed,
  proxyStaleBackends,
  serviceNoEndpoints,
  localPolicyNoEndpoint,
  servicelbSingleFamily,
  ipvsStrictArpOff,
];
