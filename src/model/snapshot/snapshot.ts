import type { Ip } from "../../net/ip.ts";
import type { Component, Config } from "../facts/config.ts";
import type { FactKind, FactOf, Reading } from "../facts/fact.ts";
import type { Link, Sysctl } from "../facts/host.ts";
import type { Endpoint, EndpointList, KubeNode, Pod, Service } from "../facts/kube.ts";
import type { ClusterListed, HostListed, Listing, Scope } from "../facts/listing.ts";
import type { Claim, Message } from "../facts/message.ts";
import type { ClaimId, MessageId } from "../facts/message-ids.ts";
import type { Located, Source } from "../facts/source.ts";

/** Facts merged from several sources: one that two formats both show appears once. */
export interface FactSet {
  readonly sources: readonly Source[];
  facts<Kind extends FactKind>(kind: Kind): readonly FactOf<Kind>[];
  configs(component: Component): readonly Config[];
  messages(id: MessageId): readonly Message[];
}

/** A machine: a Node, whether or not anything was captured on it, or another host. */
export interface Host extends FactSet {
  /** The Node's name, else the name or address that the input gave, else a description. */
  readonly name: string;
  /** False when `name` is only a description, such as "the pasted host". */
  readonly named: boolean;
  readonly node?: KubeNode;
  /** It is a Node, runs pods, or shows Kubernetes' own devices, rules or configuration. */
  readonly isNode: boolean;
  link(name: string): Link | undefined;
  /** The value in force, not one that is only configured. */
  sysctl(key: string): Sysctl | undefined;
  /** The complete listing that covers this scope. Without one, absence proves nothing. */
  listing(of: HostListed, scope?: Scope): Listing | undefined;
}

/** A Service's endpoints, from its EndpointSlices or else from its Endpoints. */
export interface ServiceEndpoints extends Located {
  readonly endpoints: readonly Endpoint[];
  /** None is hidden. */
  readonly whole: boolean;
  readonly lists: readonly EndpointList[];
}

/** One cluster at one time. `facts` spans every host, and holds Kubernetes objects too. */
export interface Snapshot extends FactSet {
  /** Its place among the states of the input. */
  readonly state: number;
  /** States of one cluster share this number. The first cluster of the input is 0. */
  readonly cluster: number;
  /** The same cluster's state before this one, when the input shows both. */
  readonly earlier?: Snapshot;
  /** Unmerged and in order, for what merging hides, such as the rows of `kubectl get -w`. */
  readonly readings: readonly Reading[];
  readonly hosts: readonly Host[];
  /** By name, short or full, or by a Node's address. */
  host(name: string): Host | undefined;
  /** The machine that a fact was captured on. None for facts from the API or from inside a pod. */
  hostOf(fact: Located): Host | undefined;
  /** An unknown namespace, on either side, matches any if that leaves one candidate. */
  service(namespace: string | undefined, name: string): Service | undefined;
  pod(namespace: string | undefined, name: string): Pod | undefined;
  podsAt(ip: Ip): readonly Pod[];
  endpointsOf(service: Pick<Service, "namespace" | "name">): ServiceEndpoints | undefined;
  claims(id: ClaimId): readonly Claim[];
  /** The complete listing that covers this scope. Without one, absence proves nothing. */
  listing(of: ClusterListed, scope?: Scope): Listing | undefined;
}

/** Computes something once for each Snapshot or Host, however many rules ask. */
export function derived<Key extends object, T>(compute: (key: Key) => T): (key: Key) => T {
  const known = new WeakMap<Key, T>();
  return (key) => {
    const value = known.get(key);
    if (value !== undefined || known.has(key)) return value as T;
    const computed = compute(key);
    known.set(key, computed);
    return computed;
  };
}

/** Like `derived`, for what is asked for by a name or an address. */
export function derivedBy<Owner extends object, Key, T>(
  compute: (owner: Owner, key: Key) => T,
): (owner: Owner, key: Key) => T {
  const answersOf = derived((_: Owner) => new Map<Key, T>());
  return (owner, key) => {
    const answers = answersOf(owner);
    if (!answers.has(key)) answers.set(key, compute(owner, key));
    return answers.get(key) as T;
  };
}

/** Like `derived`, for what follows from these kinds alone. Snapshots that share them share it. */
export function derivedFrom<T>(
  kinds: readonly [FactKind, ...FactKind[]],
  compute: (snapshot: Snapshot) => T,
): (snapshot: Snapshot) => T {
  const latest = new WeakMap<object, { lists: readonly object[]; value: T }>();
  return derived((snapshot: Snapshot) => {
    const lists = kinds.map((kind) => snapshot.facts(kind));
    const known = latest.get(snapshot.facts(kinds[0]));
    if (known?.lists.every((list, at) => list === lists[at])) return known.value;

    const value = compute(snapshot);
    latest.set(snapshot.facts(kinds[0]), { lists, value });
    return value;
  });
}
