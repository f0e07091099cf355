import { administration } from "../../../model/platform/installer-of.ts";
import type { KubeletOption } from "../../../model/platform/installers/installer.ts";
import type { Snapshot } from "../../../model/snapshot/snapshot.ts";
import type { FixStep } from "../rule.ts";
import { restartServers, restartService, withRestart } from "./restart.ts";
import { reworded } from "./ways.ts";

const KUBELET_FIELDS = {
  "cluster-dns": (value: string) => `clusterDNS:\n  - ${value}`,
  "cluster-domain": (value: string) => `clusterDomain: ${value}`,
  "resolv-conf": (value: string) => `resolvConf: ${value}`,
};

const REMOVE_SERVICELB: FixStep = {
  text: "Disable ServiceLB in the controller that makes the svclb pods, or remove that controller.",
  disruptive: true,
};

export function setKubeletSetting(
  snapshot: Snapshot,
  flag: KubeletOption["flag"],
  value: string,
): FixStep[] {
  const option = { flag, value, field: KUBELET_FIELDS[flag](value) };
  const change = administration(snapshot).kubelet.set(option, snapshot);
  return withRestart(change, restartService(snapshot));
}

export function setAdvertisedAddress(snapshot: Snapshot, address: string): FixStep[] {
  const change = administration(snapshot).advertise(address, snapshot);
  return withRestart(change, restartServers(snapshot));
}

/** `remark` is added to the first step. */
export function disableServiceLb(snapshot: Snapshot, remark: string): FixStep[] {
  const change = administration(snapshot).disable.serviceLb?.(snapshot) ?? [REMOVE_SERVICELB];
  return reworded(withRestart(change, restartServers(snapshot)), (text) => `${text} ${remark}`);
}

/** Undefined unless the installer bundles Traefik. */
export function disableTraefik(snapshot: Snapshot): FixStep[] | undefined {
  const change = administration(snapshot).disable.traefik?.(snapshot);
  if (!change) return undefined;
  return reworded(withRestart(change, restartServers(snapshot)), (text) => {
    return `If the bundled Traefik is not needed, disable it. Its Ingresses stop being served. ${text}`;
  });
}
