import type { AddressPool } from "../../../model/facts/kube/pools.ts";
import type { Pod, Service } from "../../../model/facts/kube.ts";
import { type Citation, type Stated, stated } from "../../../model/facts/source.ts";
import { atLeast } from "../../../model/query/cluster.ts";
import { settingsOf } from "../../../model/query/settings.ts";
import { derived, type Snapshot } from "../../../model/snapshot/snapshot.ts";
import { formatIp, type Ip } from "../../../net/ip.ts";
import { kubectlFor, withKubectl } from "../commands.ts";
import { citeIf, reported } from "../evidence.ts";
import type { Fix } from "../rule.ts";
import { sh } from "../shell.ts";

/** An address given to a LoadBalancer Service. An event alone does not name the Service. */
export interface Assignment extends Stated<Ip> {
  readonly service?: Service;
}

export const assignments = derived((snapshot: Snapshot): readonly Assignment[] => {
  const ofServices = snapshot.facts("service").flatMap((service) => {
    const isOthers =
      service.loadBalancerClass && !service.loadBalancerClass.value.includes("metallb");
    return isOthers
      ? []
      : (service.ingress ?? []).map((ingress) => ({ ...stated(ingress, ingress.value), service }));
  });
  if (ofServices.length > 0 || snapshot.listing("services")) return ofServices;
  return snapshot
    .messages("metallb-assigned")
    .flatMap((event) => (event.ip === undefined ? [] : [stated(event, event.ip)]));
});

export function metalLbPools(snapshot: Snapshot): AddressPool[] {
  return snapshot.facts("address-pool").filter(({ owner }) => owner === "metallb");
}

export function speakers(snapshot: Snapshot): Pod[] {
  return snapshot.facts("pod").filter(({ name, namespace = "metallb" }) => {
    return /(^|-)speaker-/.test(name) && `${namespace}/${name}`.includes("metallb");
  });
}

/** Undefined when no image shows the release. */
export function metalLbIsAtLeast(snapshot: Snapshot, release: string): boolean | undefined {
  const version = snapshot.configs("metallb").find((config) => config.version)?.version;
  return version && atLeast(version.value, release);
}

export function metalLbSetting(snapshot: Snapshot, flag: string): Stated<string> | undefined {
  return settingsOf(snapshot, "metallb", flag)[0];
}

/** What says that an assigned address does not answer. */
export function silence(snapshot: Snapshot): Citation[] {
  const probe = snapshot.facts("arp-probe").find(({ replies }) => replies.length === 0);
  return [
    ...citeIf(probe, "an ARP probe, which no reply follows"),
    ...reported(snapshot, "vip-silent"),
  ];
}

export function metalLbNamespace(snapshot: Snapshot): string {
  const pool = metalLbPools(snapshot).find(({ namespace }) => namespace);
  return pool?.namespace ?? speakers(snapshot)[0]?.namespace ?? "metallb-system";
}

export function verifyAnnounced(assignment: Assignment | undefined): Fix["verify"] {
  const service = assignment?.service;
  const command = service
    ? `${kubectlFor(service)} ${sh`describe service ${service.name}`}`
    : "kubectl get events -A --field-selector reason=nodeAssigned";
  const address = assignment ? formatIp(assignment.value) : "the address";
  return {
    ...withKubectl(command),
    expect: `An event says "announcing from node", and ${address} answers from outside the cluster.`,
  };
}
