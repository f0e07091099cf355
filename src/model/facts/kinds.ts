import { CILIUM_KINDS } from "./cilium.ts";
import { PLAIN_KIND } from "./defaults.ts";
import type { Descriptor, Descriptors, Statement } from "./descriptor.ts";
import type { Fact, FactKind, FactOf, Reading } from "./fact.ts";
import { HEALTH_KINDS } from "./health.ts";
import { CONFIG_KINDS } from "./kinds/config.ts";
import { FIREWALL_KINDS } from "./kinds/firewall.ts";
import { HOST_KINDS } from "./kinds/host.ts";
import { MESSAGE_KINDS } from "./kinds/message.ts";
import { KUBE_KINDS } from "./kube.ts";
import type { Listing } from "./listing.ts";
import { UNMODELLED_KINDS } from "./unmodelled.ts";

const KINDS: Descriptors<Fact, Listing["of"]> = {
  ...KUBE_KINDS,
  ...HOST_KINDS,
  ...HEALTH_KINDS,
  ...CILIUM_KINDS,
  ...FIREWALL_KINDS,
  ...CONFIG_KINDS,
  ...MESSAGE_KINDS,
  ...UNMODELLED_KINDS,
  // `factScope` and `lasts` below decide for each listing, by what it lists.
  listing: {
    ...PLAIN_KIND,
    scope: "anywhere",
    key: ({ of, scope }) => `${of} ${JSON.stringify(scope, Object.keys(scope).sort())}`,
  },
};

const LISTING_SCOPES = new Map(
  Object.values(KINDS).flatMap(({ listings, scope }) => listings.map((of) => [of, scope] as const)),
);

export function descriptorOf<Kind extends FactKind>(
  kind: Kind,
): Descriptor<FactOf<Kind>, Listing["of"]> {
  return KINDS[kind];
}

function factScope(fact: Fact): Descriptor<Fact>["scope"] | undefined {
  return fact.kind === "listing" ? LISTING_SCOPES.get(fact.of) : KINDS[fact.kind].scope;
}

/** It comes from the Kubernetes API. */
export function isObject(fact: Fact): boolean {
  return factScope(fact) === "object";
}

/** It describes one network namespace, so it means nothing without its machine. */
export function isKernelState(fact: Fact): boolean {
  return factScope(fact) === "kernel";
}

export function canHaveHost(fact: Fact): boolean {
  return isKernelState(fact) || factScope(fact) === "anywhere";
}

/** Of the listings only the Nodes' lasts: other objects are added too often. */
export function lasts(fact: Fact): boolean {
  return fact.kind === "listing" ? fact.of === "nodes" : KINDS[fact.kind].lasts;
}

export function statementsOf(fact: Fact): Statement[] {
  return descriptorOf(fact.kind).statements(fact);
}

export function factsOf<Kind extends FactKind>(
  readings: readonly Reading[],
  kind: Kind,
): FactOf<Kind>[] {
  const found: FactOf<Kind>[] = [];
  for (const { facts } of readings) {
    for (const fact of facts) if (isKind(fact, kind)) found.push(fact);
  }
  return found;
}

function isKind<Kind extends FactKind>(fact: Fact, kind: Kind): fact is FactOf<Kind> {
  return fact.kind === kind;
}

/** The prompt of such a source names where kubectl ran, which says nothing about its content. */
export function cameThroughApi({ source, facts }: Reading): boolean {
  const isManifest = source.file !== undefined && source.command?.[0] !== "kubectl";
  if (isManifest) return false;
  return source.command?.[0] === "kubectl" || source.pod !== undefined || facts.some(isObject);
}
