import {
  type Citation,
  cite,
  citeIf,
  citeListener,
  complaints,
  type Fault,
  type FixStep,
  failuresTo,
  failuresToward,
  formatIp,
  isAskedAbout,
  isShownByHand,
  kubectlFor,
  ownerOf,
  type Pod,
  patchOf,
  podsBehind,
  qualifiedName,
  type Rule,
  type RuleContext,
  reported,
  type Service,
  type Snapshot,
  sentences,
  serviceSubject,
  sh,
  shownFailures,
  uniqueBy,
  withKubectl,
} from "../../kit/index.ts";
import { type Mismatch, mismatchOf, targetsOf } from "./mismatch.ts";

export const servicePortMismatch: Rule = {
  id: "service-port-mismatch",
  title: "A Service sends traffic where its pods do not listen",
  page: {
    meaning:
      "A Service passes each connection to its `targetPort` on a pod's own address, in its own protocol. Kubernetes never checks that anything listens there, so the Service has endpoints and every connection is refused.",
    established:
      "The pod's own `ss` or `netstat` confirms it. It is likely where a passing probe, a `listening on` line or a setting such as `PORT` shows another port or protocol, and nothing speaks for the target. Declared ports alone, or a loopback address in a log, count only beside a failed connection.",
    wrongWhen:
      "A `containerPort` is only documentation, and a pod may serve on a port that it neither declares nor logs. Ports for metrics and health are not taken for the one that is meant. A mesh's proxy may pass connections on to loopback.",
    fix: "Set the Service's `targetPort` or `protocol` to what the pods serve, or have the program listen on all its addresses.",
  },
  anchor: "the Service's port",
  needs: ["services", "pods"],
  variants: ["port", "protocol", "loopback"],
  causes: ["service-no-endpoints"],

  check(context) {
    suspectUnseen(context);
    for (const service of context.snapshot.facts("service")) {
      // Clients of a headless Service dial the pods, on any port.
      if (service.headless || service.type?.value === "ExternalName") continue;
      for (const mismatch of mismatchesOf(context.snapshot, service)) {
        judge(context, service, mismatch);
      }
    }
  },
};

/** Replicas are alike, but the input may show the listeners of only one. */
const MOST_PODS = 20;
const STRENGTHS = ["proof", "agreeing", "hint"] as const;

/** For each port of the Service, the best shown mismatch. */
function mismatchesOf(snapshot: Snapshot, service: Service): Mismatch[] {
  const pods = podsBehind(snapshot, service).filter(isRunning).slice(0, MOST_PODS);
  const all = pods.flatMap((pod) => {
    const targets = targetsOf(snapshot, service, pod);
    return targets.flatMap((target) => {
      const others = targets.filter((each) => each !== target);
      return mismatchOf(snapshot, pod, target, others) ?? [];
    });
  });
  const strongestFirst = STRENGTHS.flatMap((strength) => {
    return all.filter((each) => each.strength === strength);
  });
  return uniqueBy(strongestFirst, ({ target }) => target.port);
}

function isRunning({ status }: Pod): boolean {
  return status === undefined || status.value === "Running";
}

function judge(
  { snapshot, report, suspect }: RuleContext,
  service: Service,
  found: Mismatch,
): void {
  const failures = failuresToward(snapshot, service, [found.target.port.port, found.target.number]);
  const fault = faultOf(snapshot, service, found, failures);
  if (found.strength !== "hint" || failures.length > 0) {
    report(fault);
  } else if (isAskedAbout(snapshot)) {
    suspect({
      strength: "moderate",
      why: `${fault.title}, as far as the input shows. The pod's own sockets would tell.`,
      collect: [withKubectl(listSockets(snapshot, found.pod))],
      evidence: fault.evidence,
    });
  }
}

function faultOf(
  snapshot: Snapshot,
  service: Service,
  found: Mismatch,
  failures: readonly Citation[],
): Fault {
  const { variant, target, instead, strength } = found;
  const name = qualifiedName(service);
  const { port, protocol } = target.port;
  const subject = serviceSubject(service);
  const isOneOfSeveral = (service.ports?.length ?? 0) > 1 && instead.length === 0;

  return {
    anchor: `${subject} ${port}`,
    variant,
    severity: isOneOfSeveral && failures.length === 0 ? "warning" : "error",
    confidence: strength === "proof" ? "confirmed" : "likely",
    title: `The Service ${name} ${mistakeOf(found)}`,
    summary: sentences(
      `Port ${port} of ${name} leads to ${protocol.toUpperCase()} port ${target.number} on the address of each of its pods, such as ${found.pod.name}.`,
      consequenceOf(found),
      "The Service still has endpoints, since Kubernetes does not check this.",
    ),
    nodes: [],
    subjects: [subject],
    evidence: [
      cite(
        variant === "protocol" ? target.port : target.at,
        `leads to ${target.number}/${protocol}`,
      ),
      ...instead.map(citeListener),
      ...failures,
    ],
    fix: {
      steps: [remedyOf(snapshot, service, found)],
      verify: verifyOf(snapshot, service, found),
    },
    isCauseOf: (effect) => variant === "loopback" && effect.subjects.includes(subject),
    explains: (check) => check.service === name,
  };
}

function mistakeOf({ variant, target, instead: [served] }: Mismatch): string {
  const sends = `sends traffic to port ${target.number}`;
  if (!served) return `${sends}, where its pods do not listen`;
  if (variant === "port") return `${sends}, but its pods listen on ${served.port}`;
  if (variant === "loopback") return `${sends}, where its pods listen only on loopback`;
  const carried = target.port.protocol.toUpperCase();
  return `carries ${carried} to port ${target.number}, but its pods serve ${served.protocol?.toUpperCase()} there`;
}

function consequenceOf({ variant, instead: [served] }: Mismatch): string {
  if (variant === "protocol") {
    return `The pod serves ${served?.protocol?.toUpperCase()} there, which the Service does not carry, so its clients get no answer.`;
  }
  if (variant === "loopback" && served?.ip !== undefined) {
    return `The program is bound to ${formatIp(served.ip)}, which only the pod itself and kubectl port-forward reach, so other connections are refused.`;
  }
  return `${served ? `The pod listens on ${served.port}` : "Nothing listens there"}, so connections are refused.`;
}

function remedyOf(snapshot: Snapshot, service: Service, found: Mismatch): FixStep {
  const { variant, target, pod } = found;
  const [served] = found.instead;
  const owner = ownerOf(snapshot, pod);
  if (variant === "loopback") {
    return {
      text: `Have the program in ${owner.name} listen on 0.0.0.0:${target.number}, which is all its addresses. That is a setting of the program, often HOST, --host or --bind.`,
      disruptive: true,
    };
  }
  if (!served) {
    return {
      text: `Have ${owner.name} listen on port ${target.number}, or take port ${target.port.port} out of the Service.`,
    };
  }

  const [field, value] =
    variant === "port" ? ["targetPort", served.port] : ["protocol", served.protocol?.toUpperCase()];
  const index = service.ports?.indexOf(target.port) ?? 0;
  const isShared = service.ports?.some((each) => {
    return each !== target.port && each.port === target.port.port;
  });
  // A merge patch finds a port by its number alone, which TCP and UDP can share.
  const patch = isShared
    ? [{ op: "replace", path: `/spec/ports/${index}/${field}`, value }]
    : { spec: { ports: [{ port: target.port.port, [field]: value }] } };
  return {
    text: `Set ${field} to ${value} for port ${target.port.port} of the Service, here and in its manifest.`,
    command: patchOf({ ...service, type: "Service" }, patch),
  };
}

function verifyOf(snapshot: Snapshot, service: Service, found: Mismatch): Fault["fix"]["verify"] {
  const [served] = found.instead;
  if (found.variant === "loopback" || !served) {
    const expect = `It shows 0.0.0.0:${found.target.number} or *:${found.target.number}.`;
    return { ...withKubectl(listSockets(snapshot, found.pod)), expect };
  }
  const protocol = (served.protocol ?? found.target.port.protocol).toUpperCase();
  return {
    ...withKubectl(`${kubectlFor(service)} ${sh`describe service ${service.name}`}`),
    expect: `TargetPort is ${served.port}/${protocol}.`,
  };
}

function listSockets(snapshot: Snapshot, pod: Pod): string {
  const { type, name } = ownerOf(snapshot, pod);
  const target = type === "Pod" ? name : `${type.toLowerCase()}/${name}`;
  return `${kubectlFor(pod)} ${sh`exec ${target} -- netstat -lntu`}`;
}

function suspectUnseen({ snapshot, suspect }: RuleContext): void {
  const forwarded = snapshot.messages("port-forward-refused").find(isShownByHand);
  const atPod = citeIf(
    forwarded ?? failuresTo(snapshot, ["pod"], "refused")[0],
    "the pod itself refuses",
  );
  const symptoms = [
    ...complaints(snapshot).refused,
    ...atPod,
    ...reported(snapshot, "gateway-error"),
  ];
  const local = reported(snapshot, "loopback-works");
  const timesOut = shownFailures(snapshot).some(({ failure }) => failure === "timeout");
  const vague = local.length > 0 && !timesOut ? complaints(snapshot).service : [];
  const isCompared = snapshot
    .facts("service")
    .some((service) => podsBehind(snapshot, service).some(({ containers }) => containers));
  if (symptoms.length + vague.length === 0 || isCompared) return;

  suspect({
    strength: local.length + atPod.length > 0 ? "strong" : "moderate",
    why: "A pod refuses a connection when its program listens on another port than the one dialled (for a Service, its targetPort), or on one address alone, such as 127.0.0.1.",
    collect: [
      withKubectl("kubectl -n NAMESPACE get services,endpoints,pods -o yaml"),
      withKubectl("kubectl -n NAMESPACE exec POD -- netstat -lntu"),
    ],
    evidence: [...symptoms, ...vague, ...local],
    ruledOutBy: ["service"],
  });
}
