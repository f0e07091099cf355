import type { Config } from "../../../model/facts/config.ts";
import type { Service } from "../../../model/facts/kube.ts";
import { type Citation, cite } from "../../../model/facts/source.ts";
import { installer } from "../../../model/platform/installer-of.ts";
import { settingsOf } from "../../../model/query/settings.ts";
import { derived, type Snapshot } from "../../../model/snapshot/snapshot.ts";
import { metalLbPools } from "./metallb.ts";

/** Whether k3s's or RKE2's own load balancer runs, and what shows it. */
export interface ServiceLb extends Citation {
  readonly on: boolean;
}

export const serviceLb = derived((snapshot: Snapshot): ServiceLb | undefined => {
  const objects = [...snapshot.facts("pod"), ...snapshot.facts("workload")];
  const running =
    objects.find(({ name }) => name.startsWith("svclb-")) ?? snapshot.configs("servicelb")[0];
  if (running) return { ...cite(running, "ServiceLB runs"), on: true };

  const enabled = settingsOf(snapshot, "rke2", "enable-servicelb");
  if (enabled[0]?.value === "true") return { ...cite(enabled[0], "ServiceLB is on"), on: true };

  const disabled = disabledInK3s(snapshot, "servicelb");
  if (disabled) return { ...disabled, on: false };

  const server = k3sServers(snapshot).find((config) => config.whole);
  return (
    server && {
      ...cite(server, "the server's settings start here, and none disables ServiceLB"),
      on: true,
    }
  );
});

/** A config.yaml has no role, but an agent's names a server and no setting of a server's. */
function k3sServers(snapshot: Snapshot): Config[] {
  return snapshot.configs("k3s").filter(({ role, settings }) => {
    return role ? role === "server" : !settings.has("server");
  });
}

export function disabledInK3s(snapshot: Snapshot, addOn: string): Citation | undefined {
  const disabled = settingsOf(snapshot, "k3s", "disable");
  const setting = disabled.find(({ value }) => value === addOn);
  return setting && cite(setting, `${addOn} is disabled`);
}

/** Whether ServiceLB is known, or by k3s's default presumed, to handle this Service. */
export function handledByServiceLb(snapshot: Snapshot, service?: Service): boolean {
  if (
    service &&
    (service.loadBalancerClass || (service.type?.value ?? "LoadBalancer") !== "LoadBalancer")
  ) {
    return false;
  }
  return serviceLb(snapshot)?.on ?? (installer(snapshot)?.value === "k3s" && !metalLb(snapshot));
}

/** What shows that MetalLB is installed. */
export const metalLb = derived((snapshot: Snapshot): Citation | undefined => {
  const sign =
    metalLbPools(snapshot)[0] ??
    snapshot.configs("metallb")[0] ??
    snapshot.facts("pod").find(({ name, namespace }) => /metallb/.test(`${namespace}/${name}`)) ??
    snapshot.messages("metallb-announcing")[0] ??
    snapshot.messages("metallb-no-eligible-node")[0] ??
    snapshot.messages("metallb-assigned")[0] ??
    snapshot.claims("balancer").find(({ name }) => name === "metallb");
  return sign && cite(sign, "MetalLB is installed");
});
