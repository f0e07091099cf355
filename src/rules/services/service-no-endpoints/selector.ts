import {
  cite,
  derived,
  groupBy,
  inSameNamespace,
  kubectlFor,
  type Labels,
  type Located,
  listOf,
  ownerOf,
  type Pod,
  patchOf,
  podLabelledElsewhere,
  podsBehind,
  type Service,
  type Snapshot,
  sh,
  stated,
  topWorkloads,
  type Workload,
  workloadName,
} from "../../kit/index.ts";
import type { NoEndpointsReason } from "./reason.ts";

type Selector = NonNullable<Service["selector"]>;

/** The pods that a Service seems to be for. */
interface Meant extends Located {
  readonly name: string;
  readonly labels: Labels;
}

function spell(selector: Selector): string {
  return [...selector.value].map(([key, value]) => `${key}=${value}`).join(",");
}

/** For a Service whose selector is known to miss every pod that is shown. */
export function noPodSelected(snapshot: Snapshot, service: Service): NoEndpointsReason | undefined {
  const { selector } = service;
  if (!selector) return undefined;
  const wanted = spell(selector);
  const evidence = [cite(selector, "matches no pod")];

  const meant = namesakeOf(snapshot, service) ?? strayPodFor(snapshot, service);
  if (meant) return wrongSelector(service, selector, meant);

  const elsewhere = podLabelledElsewhere(snapshot, service);
  if (elsewhere?.namespace && !snapshot.service(elsewhere.namespace, service.name)) {
    return {
      kind: "namespace",
      brief: `its pods are in the namespace ${elsewhere.namespace}`,
      explanation: `${elsewhere.name} has the labels ${wanted}, but a Service selects only pods of its own namespace.`,
      remedy: { text: `Create the Service in the namespace ${elsewhere.namespace}.` },
      evidence: [...evidence, cite(elsewhere, "in another namespace")],
    };
  }

  if (!snapshot.listing("pods", { namespace: service.namespace }) || !allLabelsShown(snapshot)) {
    return undefined;
  }
  return {
    kind: "unused",
    brief: `no pod has the labels ${wanted}`,
    explanation: `No running pod in its namespace has the labels ${wanted}. Its workload may be scaled to zero, or gone.`,
    remedy: {
      text: "Start the workload, correct the selector, or delete the Service if nothing uses it.",
      command: `${kubectlFor(service)} ${sh`get deployments,statefulsets -o wide`}`,
    },
    evidence,
  };
}

/** What manifests alone can show: the workload of the Service's name has other labels. */
export function missesNamesake(
  snapshot: Snapshot,
  service: Service,
): NoEndpointsReason | undefined {
  const meant = service.partial ? undefined : namesakeOf(snapshot, service);
  return service.selector && meant && wrongSelector(service, service.selector, meant);
}

function wrongSelector(service: Service, selector: Selector, meant: Meant): NoEndpointsReason {
  const wanted = spell(selector);
  const differing = [...selector.value].filter(([key, value]) => {
    return meant.labels.get(key)?.value !== value;
  });
  const has = differing.map(([key]) => {
    const label = meant.labels.get(key);
    return label ? `${key}=${label.value}` : `no label ${key}`;
  });
  const patch = { spec: { selector: corrections(selector, meant.labels) } };
  const shown = meant.labels.get(differing[0]?.[0] ?? "") ?? [...meant.labels.values()][0];

  return {
    kind: "selector",
    brief: `its selector ${wanted} matches no pod`,
    explanation: `It selects ${wanted}, but ${meant.name}, which seems to be meant, has ${listOf(has)}.`,
    remedy: {
      text: "Make the selector agree with the pods' labels, here and in the Service's manifest.",
      command: patchOf({ ...service, type: "Service" }, patch),
    },
    evidence: [
      cite(selector, "matches no pod"),
      cite(shown ?? meant, `the labels of ${meant.name}`),
    ],
  };
}

/** Labels that a controller adds, which change with each rollout or pod. */
const PASSING_LABEL = /hash$|pod-name$|pod-index$|generation$|revision$/;

/** Dropping a term could select other pods too, so the pods' own lasting labels then stand in. */
function corrections(selector: Selector, labels: Labels): Record<string, string | null> {
  const changes = new Map<string, string | null>();
  for (const [key, value] of selector.value) {
    const actual = labels.get(key)?.value ?? null;
    if (actual !== value) changes.set(key, actual);
  }
  if ([...changes.values()].includes(null)) {
    const lasting = [...labels].filter(
      ([key]) => !PASSING_LABEL.test(key) && !/version|chart|istio/.test(key),
    );
    for (const [key, { value }] of lasting) if (!selector.value.has(key)) changes.set(key, value);
  }
  return Object.fromEntries(changes);
}

export function stemOf(name: string): string {
  return name.replace(/-(?:svc|service|deploy|deployment|headless|external|nodeport|lb)$/, "");
}

const workloadsByStem = derived((snapshot: Snapshot) => {
  return groupBy(topWorkloads(snapshot), ({ name }) => stemOf(name));
});

export function namesakeWorkload(snapshot: Snapshot, service: Service): Workload | undefined {
  const namesakes = workloadsByStem(snapshot).get(stemOf(service.name)) ?? [];
  const beside = namesakes.filter((workload) => inSameNamespace(workload, service));
  return beside.find(({ name }) => name === service.name) ?? beside[0];
}

function namesakeOf(snapshot: Snapshot, service: Service): Meant | undefined {
  const workload = namesakeWorkload(snapshot, service);
  if (!workload || workload.template?.partial) return undefined;

  // Its pods have its selector's labels, and maybe others.
  const { selector, template } = workload;
  const terms = [...(selector?.value ?? [])];
  const labels =
    template?.labels ??
    new Map(terms.map(([key, value]) => [key, stated(selector ?? workload, value)]));
  const wanted = [...(service.selector?.value ?? [])];
  const differs = wanted.some(([key, value]) => {
    return labels.has(key) ? labels.get(key)?.value !== value : template?.labels !== undefined;
  });
  return differs ? { ...workload, labels } : undefined;
}

const allLabelsShown = derived((snapshot: Snapshot) => {
  return snapshot.facts("pod").every(({ labels }) => labels);
});

/** A pod's name starts with its workload's, which is most often the Service's too. */
function firstWord(name: string): string {
  return name.split(/[-_]/, 1)[0] ?? name;
}

const podsByWord = derived((snapshot: Snapshot) => {
  const running = snapshot.facts("pod").filter((pod) => pod.labels && pod.ready !== false);
  return groupBy(running, ({ name }) => firstWord(name));
});

const selectedNames = derived((snapshot: Snapshot) => {
  const pods = snapshot.facts("service").flatMap((service) => podsBehind(snapshot, service));
  return new Set(pods.map(({ namespace, name }) => `${namespace}/${name}`));
});

const MOST_CANDIDATES = 100;

/** A running pod that no Service selects, and whose name resembles the Service's or its selector. */
function strayPodFor(snapshot: Snapshot, service: Service): Meant | undefined {
  const names = [service.name, ...(service.selector?.value.values() ?? [])];
  const candidates = names
    .flatMap((name) => podsByWord(snapshot).get(firstWord(name))?.slice(0, MOST_CANDIDATES) ?? [])
    .filter((pod) => inSameNamespace(pod, service))
    .filter((pod) => !selectedNames(snapshot).has(`${pod.namespace}/${pod.name}`));

  const pod = candidates.find((each) => names.some((name) => resembles(each, name)));
  return pod?.labels && { ...pod, name: ownerOf(snapshot, pod).name, labels: pod.labels };
}

/** A product's parts share their first word, so one name must begin with the whole of the other. */
function resembles(pod: Pod, name: string): boolean {
  const [own, other] = [stemOf(workloadName(pod)), stemOf(name)];
  return own.startsWith(other) || other.startsWith(own);
}
