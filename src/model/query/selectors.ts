import { groupBy, indexBy, shortest } from "../../base/collections.ts";
import { wasSearchedFor } from "../facts/excerpt.ts";
import type { Pod, Service } from "../facts/kube.ts";
import { UNNAMED_NAMESPACE } from "../facts/listing.ts";
import type { Source } from "../facts/source.ts";
import { derived, derivedFrom, type Snapshot } from "../snapshot/snapshot.ts";
import { workloadName } from "./pod-names.ts";

export type Selecting = Pick<Service, "name" | "namespace" | "selector">;

const podsByLabel = derivedFrom(["pod"], (snapshot) => {
  return indexBy(snapshot.facts("pod"), ({ labels = [] }) => {
    return [...labels].map(([key, { value }]) => `${key}=${value}`);
  });
});

/** Undefined if some pod's namespace is unknown, since that pod may be in any. */
const podsByNamespace = derivedFrom(["pod"], (snapshot) => {
  const pods = snapshot.facts("pod");
  if (pods.some(({ namespace }) => namespace === undefined)) return undefined;
  return groupBy(pods, ({ namespace }) => namespace);
});

export function inSameNamespace(a: { namespace?: string }, b: { namespace?: string }): boolean {
  return a.namespace === undefined || b.namespace === undefined || a.namespace === b.namespace;
}

export function fitsSelector({ labels }: Pod, { selector }: Selecting): boolean {
  for (const [key, value] of selector?.value ?? []) {
    if (labels?.get(key)?.value !== value) return false;
  }
  return true;
}

function podsOfEachLabel(snapshot: Snapshot, { selector }: Selecting): Pod[][] {
  const terms = [...(selector?.value ?? [])];
  return terms.map(([key, value]) => podsByLabel(snapshot).get(`${key}=${value}`) ?? []);
}

/** A pod whose labels fit the Service's selector, but which is in another namespace. */
export function podLabelledElsewhere(snapshot: Snapshot, service: Selecting): Pod | undefined {
  return shortest(podsOfEachLabel(snapshot, service)).find((pod) => {
    return !inSameNamespace(pod, service) && fitsSelector(pod, service);
  });
}

export function selectedPods(snapshot: Snapshot, service: Selecting): Pod[] {
  const { namespace } = service;
  const byLabels = podsOfEachLabel(snapshot, service);
  if (byLabels.length === 0) return [];

  // Every namespace may use one label, and all of a namespace's pods may share another.
  const groups = namespace === undefined ? undefined : podsByNamespace(snapshot);
  const beside = groups && (groups.get(namespace) ?? []);
  const isSelected = (pod: Pod) => inSameNamespace(pod, service) && fitsSelector(pod, service);
  return shortest(beside ? [...byLabels, beside] : byLabels).filter(isSelected);
}

// People paste `kubectl get pods -o wide`, which shows no labels, far more often than endpoints.

const unlabelledPods = derivedFrom(["pod"], (snapshot) => {
  const pods = snapshot.facts("pod").filter(({ labels }) => labels === undefined);
  return {
    byWorkload: groupBy(pods, workloadName),
    byQuery: groupBy(pods, ({ source }) => source.excerpt.selector),
    byLabelValue: groupBy(pods, ({ source }) => labelValueAskedFor(source)),
  };
});

/** Thousands of namespaces can each have a workload of one name. */
const byNamespace = derived((pods: Pod[]) => groupBy(pods, ({ namespace }) => namespace || ""));

function podsBeside({ namespace }: Pick<Service, "namespace">, pods: Pod[] | undefined): Pod[] {
  if (!pods || !namespace) return pods ?? [];
  if (!byNamespace(pods).has("")) return byNamespace(pods).get(namespace) ?? [];
  return pods.filter((pod) => !pod.namespace || pod.namespace === namespace);
}

function labelValueAskedFor(source: Source): string | undefined {
  return /^[^=,!]+=([^=,]+)$/.exec(source.excerpt.selector ?? "")?.[1];
}

/**
 * The pods that a Service seems to select, going by the selector that they were asked for with, or
 * else by their names. `whole` when no other pod of that kind can have been left out.
 */
export function apparentPods(
  snapshot: Snapshot,
  service: Selecting,
): { pods: Pod[]; whole: boolean } {
  const { byWorkload, byQuery, byLabelValue } = unlabelledPods(snapshot);
  const terms = [...(service.selector?.value ?? [])].map((term) => term.join("=")).sort();
  const asked = podsBeside(service, byQuery.get(terms.join()));
  if (asked[0]) return { pods: asked, whole: asked[0].source.completeness === "complete" };

  const namesakes = byWorkload.get(service.name) ?? byLabelValue.get(service.name);
  const pods = podsBeside(service, namesakes);
  const [first] = pods;
  if (!first || service.selector?.value.size === 0) return { pods: [], whole: false };
  const allListed = snapshot.listing("pods", { namespace: first.namespace ?? UNNAMED_NAMESPACE });
  return { pods, whole: allListed !== undefined || showsAllOf(first.source, service.name) };
}

/** Neither `kubectl get pods | grep web` nor `-l app=web` hides a pod of web. */
function showsAllOf(source: Source, name: string): boolean {
  if (labelValueAskedFor(source) === name) return source.completeness === "complete";
  return wasSearchedFor(source.excerpt, name);
}
