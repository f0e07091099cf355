import { didYouMean } from "../../base/suggest.ts";
import {
  KUBE_KINDS,
  type Pod,
  qualifiedName,
  type Workload,
  workloadTypeNamed,
} from "../../model/facts/kube.ts";
import type { Located } from "../../model/facts/source.ts";
import type { Target } from "../../model/platform/operation.ts";
import { CONTROLLER_LABEL } from "../../model/policy/index.ts";
import { workloadName } from "../../model/query/pod-names.ts";
import { inSameNamespace } from "../../model/query/selectors.ts";
import { withTemplate } from "../../model/query/workloads.ts";
import type { Snapshot } from "../../model/snapshot/snapshot.ts";
import { kindNamed } from "../../parse/kube/kinds/index.ts";
import type { Simulation } from "../simulation.ts";
import { isClusterWide, isObjectFact, kubectlTypeOf, type ObjectFact } from "./names.ts";

const FACT_KINDS = Object.keys(KUBE_KINDS) as (keyof typeof KUBE_KINDS)[];

function objectsOfType(snapshot: Snapshot, word: string): ObjectFact[] {
  const wanted = kindNamed(word);
  const fits = new Map<string, boolean>();
  return FACT_KINDS.flatMap((kind) => snapshot.facts(kind))
    .filter(isObjectFact)
    .filter((object) => {
      const type = kubectlTypeOf(object);
      if (!fits.has(type)) fits.set(type, kindNamed(type) === wanted);
      return fits.get(type);
    });
}

function isMeant(object: ObjectFact, { name, namespace, labels, node }: Target): boolean {
  const own = (object.kind === "endpoints" && object.slice) || object.name;
  return (
    (name ?? own) === own &&
    (isClusterWide(object) || inSameNamespace(object, { namespace })) &&
    (labels ?? []).every(([key, value]) => object.labels?.get(key)?.value === value) &&
    (node === undefined || (object.kind === "pod" && object.node?.value === node))
  );
}

/** The objects that a change is aimed at. If there is none, the change is listed as not modelled. */
export function findTargets(simulation: Simulation, target: Target, at: Located): ObjectFact[] {
  const { snapshot } = simulation;
  const type = kindNamed(target.type);
  const cannot = (text: string): [] => {
    simulation.cannotModel(at, text);
    return [];
  };
  if (!type) return cannot(`deadhop does not read objects of the kind ${target.type}.`);

  const alike = objectsOfType(snapshot, target.type);
  const meant = alike.filter((object) => isMeant(object, target));
  if (new Set(meant.flatMap(({ namespace }) => namespace ?? [])).size > 1) {
    const inDefault = meant.filter(({ namespace }) => namespace === "default");
    return inDefault.length > 0 ? inDefault : cannot("Several namespaces have one. Name which.");
  }
  if (meant.length > 0) return meant;

  const implied = workloadOfPods(snapshot, target);
  if (implied) return [implied];
  if (target.name === undefined) return cannot(`The input shows no ${type} with these labels.`);
  const name = qualifiedName({ ...target, name: target.name });
  return cannot(
    `The input does not show ${type} ${name}.${didYouMean(name, alike.map(qualifiedName))}`,
  );
}

/** A workload that was not captured, as its pods show it. */
function workloadOfPods(snapshot: Snapshot, target: Target): Workload | undefined {
  const type = workloadTypeNamed(target.type);
  const isOwn = (pod: Pod) => workloadName(pod) === target.name && inSameNamespace(pod, target);
  const pods = type && type !== "Pod" ? snapshot.facts("pod").filter(isOwn) : [];
  const [first] = pods.filter(({ containers }) => containers).concat(pods);
  if (!type || !first) return undefined;

  const pod = withTemplate(snapshot, first);
  const { source, line, namespace, containers, ports, hostNetwork, dnsPolicy, dnsConfig } = pod;
  const identity = { source, line, namespace, name: workloadName(pod) };
  const labels =
    pod.labels && new Map([...pod.labels].filter(([key]) => !CONTROLLER_LABEL.test(key)));
  const spec = { containers, ports, hostNetwork, dnsPolicy, dnsConfig };
  const template: Pod = { kind: "pod", ...identity, templateOf: type, labels, ...spec };
  return { kind: "workload", ...identity, type, template };
}
