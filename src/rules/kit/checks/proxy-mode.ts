import { type Citation, cite } from "../../../model/facts/source.ts";
import { administration, installer } from "../../../model/platform/installer-of.ts";
import { type ProxyMode, proxyMode, proxySetting } from "../../../model/query/proxy.ts";
import type { Snapshot } from "../../../model/snapshot/snapshot.ts";

const MODE_NOTES: Record<ProxyMode["basis"], string> = {
  running: "kube-proxy runs in",
  kernel: "the work of kube-proxy in",
  config: "kube-proxy is set to",
  claim: "kube-proxy is said to run in",
};

export function modeName(mode: string): string {
  return mode === "ipvs" ? "IPVS" : mode;
}

export function citeMode(mode: ProxyMode): Citation {
  return cite(mode, `${MODE_NOTES[mode.basis]} ${modeName(mode.value)} mode`);
}

/** What shows that kube-proxy runs in IPVS mode, which is also Kubespray's and KubeKey's default. */
export function ipvsInUse(snapshot: Snapshot): Citation | undefined {
  const mode = proxyMode(snapshot);
  const isDisputed =
    mode?.basis === "claim" && snapshot.claims("proxy-mode").some(({ name }) => name !== "ipvs");
  if (mode) return mode.value === "ipvs" && !isDisputed ? citeMode(mode) : undefined;

  const tool = installer(snapshot);
  const defaultsToIpvs = tool && administration(snapshot).defaults.ipvs;
  return defaultsToIpvs
    ? cite(tool, `a sign of ${tool.value}, which sets IPVS mode by default`)
    : undefined;
}

/** False only when kube-proxy is known to run in another mode. */
export function mayUseIpvs(snapshot: Snapshot): boolean {
  const mode = proxyMode(snapshot);
  if (mode) return mode.value === "ipvs" || mode.basis === "claim";

  // Only a file of kube-proxy's own proves that the default, iptables, is in force.
  const setting = proxySetting(snapshot, "proxy-mode");
  return setting === undefined || setting.config.via !== undefined;
}
