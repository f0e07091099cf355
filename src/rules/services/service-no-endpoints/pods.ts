import {
  agree,
  cite,
  citeUnready,
  derived,
  eventsOf,
  failureOfPod,
  failureOfWorkload,
  formatIp,
  groupBy,
  inSameNamespace,
  kubectlFor,
  listOf,
  type Pod,
  type PodFailure,
  patchOf,
  type Service,
  type ServicePort,
  type Snapshot,
  sentences,
  sh,
  type Workload,
} from "../../kit/index.ts";
import type { NoEndpointsReason } from "./reason.ts";

const NOT_THE_NETWORK = "It is not the network.";

export function wrongPortName(
  service: Service,
  pods: readonly Pod[],
  ports: readonly ServicePort[],
): NoEndpointsReason | undefined {
  const [pod] = pods;
  if (!pod || pods.some((each) => !each.ports || each.partial)) return undefined;

  const names = new Set(pods.flatMap((each) => each.ports ?? []).flatMap(({ name }) => name ?? []));
  const port = ports.find(
    ({ targetPort }) => typeof targetPort === "string" && !names.has(targetPort),
  );
  if (!port) return undefined;

  const offered = names.size > 0 ? `name their ports ${listOf([...names])}` : "name no ports";
  const [only, another] = pod.ports ?? [];
  const meant = pod.ports?.find((each) => each.port === port.port) ?? (another ? undefined : only);
  const targetPort = meant && (meant.name ?? meant.port);
  const patch = { spec: { ports: [{ port: port.port, targetPort }] } };
  return {
    kind: "port-name",
    brief: `its pods have no port named ${port.targetPort}`,
    explanation: `Its port ${port.port} has targetPort: ${port.targetPort}, but the pods that it selects, such as ${pod.name}, ${offered}.`,
    remedy: {
      text: `Set targetPort to ${targetPort ?? "a container port's name, or to its number"}.`,
      command: meant && patchOf({ ...service, type: "Service" }, patch),
    },
    evidence: [
      cite(port.targetName ?? port, `targets the name ${port.targetPort}`),
      cite(
        only ?? pod,
        only ? "a port of the pod, without that name" : "the pod, which declares no port",
      ),
    ],
  };
}

export function notReady(
  snapshot: Snapshot,
  service: Service,
  pods: readonly Pod[],
): NoEndpointsReason | undefined {
  const waiting = snapshot.endpointsOf(service)?.endpoints ?? [];
  const noneReady = pods.length > 0 && pods.every(({ ready }) => ready === false);
  if (!noneReady && (waiting.length === 0 || waiting.some(({ ready }) => ready))) return undefined;

  const names =
    pods.length > 0 ? pods.map(({ name }) => name) : waiting.flatMap(({ pod }) => pod ?? []);
  const which = names.length > 0 ? `${listOf(names)} ${agree(names, "is", "are")}` : "its pods are";
  const failing = pods.find((pod) => failureOfPod(snapshot, pod)) ?? pods[0];
  const failure = failing && failureOfPod(snapshot, failing);
  const inspect = failing ? sh`describe pod ${failing.name}` : "get pods -o wide";

  return {
    kind: "not-ready",
    brief: failure ? `its pod is not ready: ${failure.cause}` : "none of its pods is ready",
    explanation: sentences(
      `Its selector matches, but ${which} not ready, and only ready pods get traffic.`,
      failure && `${failing.name} does not run, because ${failure.cause}.`,
      failure?.clearsNetwork && NOT_THE_NETWORK,
    ),
    remedy: {
      text: failure
        ? "Leave the Service as it is, and repair the pod. Its events and its log have the details."
        : "Find out why the pods are not ready, from their events, logs and readiness probe.",
      command: `${kubectlFor(service)} ${inspect}`,
    },
    evidence: [
      ...(failure ? citeFailure(failure) : noneReady ? pods.slice(0, 2).map(citeUnready) : []),
      ...waiting
        .filter(({ ready }) => !ready)
        .slice(0, 2)
        .map((each) => cite(each.unready ?? each, `marks ${formatIp(each.ip)} as not ready`)),
    ],
  };
}

function citeFailure({ shownBy, cause }: PodFailure) {
  return shownBy.map((at) => cite(at, cause));
}

/** For a Service whose workloads have no pod. */
export function notStarted(
  snapshot: Snapshot,
  workloads: readonly Workload[],
): NoEndpointsReason | undefined {
  const [first] = workloads;
  if (first && workloads.every(({ replicas }) => replicas?.value === 0)) {
    return scaledToZero(snapshot, first);
  }

  const refused = workloads.find((workload) => failureOfWorkload(snapshot, workload));
  const failure = refused && failureOfWorkload(snapshot, refused);
  if (!refused || !failure) return undefined;
  return {
    kind: "not-created",
    brief: `${refused.name} has no pod: ${failure.cause}`,
    explanation: sentences(
      `Its selector is right, but the ${refused.type} ${refused.name} has no pod, because ${failure.cause}.`,
      failure.clearsNetwork && NOT_THE_NETWORK,
    ),
    remedy: {
      text: "Leave the Service as it is, and remove what refuses the pods. The events name it.",
      command: `${kubectlFor(refused)} get events --field-selector reason=FailedCreate`,
    },
    evidence: citeFailure(failure),
  };
}

function scaledToZero(snapshot: Snapshot, workload: Workload): NoEndpointsReason {
  const { type, name, namespace, replicas } = workload;
  return {
    kind: isIdle(snapshot, workload) ? "idle" : "scaled-to-zero",
    brief: `the ${type} ${name} is scaled to zero`,
    explanation: `Its selector is right, but ${name} is set to 0 replicas. ${NOT_THE_NETWORK}`,
    remedy: {
      text: `Unless ${name} was stopped on purpose, give it replicas again.`,
      command: { type: "scale", target: { type, name, namespace }, replicas: 1 },
    },
    evidence: [cite(replicas ?? workload, `${name} wants no pod`)],
  };
}

const autoscalersByTarget = derived((snapshot: Snapshot) => {
  const toZero = snapshot.facts("autoscaler").filter(({ scalesToZero }) => scalesToZero);
  return groupBy(toZero, ({ target }) => target);
});

/** KEDA and Knative start it again when there is work. */
function isIdle(snapshot: Snapshot, workload: Workload): boolean {
  const autoscalers = autoscalersByTarget(snapshot).get(workload.name) ?? [];
  const keys = [...(workload.labels?.keys() ?? []), ...(workload.selector?.value.keys() ?? [])];
  return (
    autoscalers.some((each) => inSameNamespace(each, workload)) ||
    lostItsAutoscalers(workload) ||
    keys.some((key) => /knative\.dev\/|keda\.sh\//.test(key)) ||
    // Knative names a revision's Deployment so, and a table may show nothing else of it.
    /-\d{5}-deployment$/.test(workload.name) ||
    deactivated(snapshot).some((text) => text.includes(`/${workload.name} `)) ||
    eventsOf(snapshot, workload).some(({ reason }) => reason.startsWith("KEDA"))
  );
}

/** The command that listed it asked for KEDA's objects too, and its output was cut short. */
function lostItsAutoscalers({ source }: Workload): boolean {
  const wereAsked = source.command?.some((word) => /\bscaledobjects?\b/i.test(word)) ?? false;
  return wereAsked && source.completeness === "truncated";
}

const deactivated = derived((snapshot: Snapshot) => {
  const events = snapshot.facts("event");
  return events.flatMap(({ reason, text }) =>
    reason === "KEDAScaleTargetDeactivated" ? text : [],
  );
});
