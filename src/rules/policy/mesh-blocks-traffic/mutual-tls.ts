import {
  type Citation,
  cite,
  citeIf,
  clientConnections,
  currentMessages,
  type Dial,
  type Fault,
  type FixStep,
  firstComplaint,
  formatIp,
  type Ip,
  isDefined,
  meshOf,
  oneOf,
  ownerOf,
  type PeerAuthentication,
  type Pod,
  podsBehind,
  podsNamed,
  podsOfLog,
  qualifiedName,
  type Snapshot,
  servicesAt,
  withTemplate,
  workloadSubject,
} from "../../kit/index.ts";

export const ROOT_NAMESPACE = "istio-system";

/** A connection that may have been plain text, to a pod that may demand mutual TLS. */
interface Attempt {
  readonly client?: Pod;
  readonly clientIp?: Ip;
  readonly server?: Pod;
  readonly namespace?: string;
  readonly at: Citation;
  /** logged: the server's proxy turned it away. certain: and said why. */
  readonly basis: "certain" | "logged" | "reset" | "configured";
}

export function mutualTlsFaults(snapshot: Snapshot): Fault[] {
  const hasStrict = snapshot.facts("peer-authentication").some(isStrict);
  const inferred = hasStrict ? [...resets(snapshot), ...configured(snapshot)] : [];
  return [...logged(snapshot), ...inferred].flatMap((attempt) => judge(snapshot, attempt) ?? []);
}

export function isStrict({ mode }: PeerAuthentication): boolean {
  return mode?.value === "STRICT";
}

function logged(snapshot: Snapshot): Attempt[] {
  return (["mesh-plain-text-refused", "mesh-handshake-refused"] as const).flatMap((id) => {
    return currentMessages(snapshot, id).map((message): Attempt => {
      const { ip, otherIp, source } = message;
      const log = snapshot.facts("pod-log").find((each) => each.source === source);
      const server = podAt(snapshot, ip) ?? (log && podsOfLog(snapshot, log)[0]);
      return {
        client: podAt(snapshot, otherIp),
        clientIp: otherIp,
        server,
        namespace: server?.namespace ?? log?.owner.namespace,
        at: cite(message, "the server's proxy turns the connection away"),
        basis: id === "mesh-plain-text-refused" ? "certain" : "logged",
      };
    });
  });
}

export function podAt(snapshot: Snapshot, ip: Ip | undefined): Pod | undefined {
  const pods = ip === undefined ? [] : snapshot.podsAt(ip);
  return pods.length === 1 ? pods[0] : undefined;
}

function resets(snapshot: Snapshot): Attempt[] {
  return snapshot.facts("pod-log").flatMap((log) => {
    const [client] = podsOfLog(snapshot, log);
    const dials = log.dials.filter(({ failure }) => failure === "reset");
    return dials.map((dial): Attempt => {
      // curl leaves its target out of this error.
      const url = log.source.command?.find((word) =>
        /^(?:https?:\/\/)?[a-z][\w.-]*(?::\d|\/)|^http:/.test(word),
      );
      const host = dial.host ?? url?.replace(/^https?:\/\//, "").split(/[:/]/)[0];
      const own = client?.namespace ?? log.owner.namespace;
      const at = cite(dial, "the connection is reset");
      return { client, ...serverOf(snapshot, { ip: dial.ip, host }, own), at, basis: "reset" };
    });
  });
}

function serverOf(snapshot: Snapshot, { ip, host }: Pick<Dial, "ip" | "host">, own?: string) {
  const [name = "", namespace = own] = host?.split(".") ?? [];
  const service =
    (ip === undefined ? undefined : servicesAt(snapshot, ip)[0]) ??
    snapshot.service(namespace, name);
  const server =
    podAt(snapshot, ip) ??
    (service && podsBehind(snapshot, service)[0]) ??
    (name ? podsNamed(snapshot, { type: "deployment", name, namespace })[0] : undefined);
  return { server, namespace: server?.namespace ?? service?.namespace ?? (host && namespace) };
}

function configured(snapshot: Snapshot): Attempt[] {
  return clientConnections(snapshot).flatMap((connection): Attempt[] => {
    const { client, service } = connection;
    const [server] = service ? podsBehind(snapshot, service) : [];
    const at = cite(connection, "the client is set to call it");
    return server ? [{ client, server, namespace: server.namespace, at, basis: "configured" }] : [];
  });
}

/** The narrowest policy that states a mode decides. Undefined unless that is surely STRICT. */
function strictPolicy(snapshot: Snapshot, attempt: Attempt): PeerAuthentication | undefined {
  const { server, namespace } = attempt;
  const all = snapshot.facts("peer-authentication");
  if (!namespace) return attempt.basis !== "reset" && all.every(isStrict) ? all[0] : undefined;

  const own = all.filter((policy) => (policy.namespace ?? namespace) === namespace);
  const mayApply = own.filter(({ selector = new Map() }) => {
    return [...selector].every(
      ([key, value]) => !server?.labels || server.labels.get(key)?.value === value,
    );
  });
  if (mayApply.some(({ hasPortModes }) => hasPortModes)) return undefined;
  const stating = mayApply.filter(({ mode }) => mode);
  const selecting = stating.filter(({ selector }) => selector?.size && server?.labels);
  const meshWide = all.filter(
    (policy) => policy.namespace === ROOT_NAMESPACE && !policy.selector?.size,
  );
  const deciding = [selecting, stating, meshWide].find((level) => level.length > 0) ?? [];
  return deciding.every(isStrict) ? deciding[0] : undefined;
}

/** Undefined where the input does not tell. A table tells only by its count of containers. */
function isInMesh(snapshot: Snapshot, pod: Pod | undefined): boolean | undefined {
  if (!pod) return undefined;
  if (meshOf(snapshot, pod)) return true;
  if (pod.templateOf) {
    const namespace = snapshot.facts("namespace").find(({ name }) => name === pod.namespace);
    return namespace?.labels ? false : undefined;
  }
  const isAmbient = snapshot.facts("pod").some(({ name }) => name.startsWith("ztunnel-"));
  if (isAmbient && !snapshot.facts("namespace").some(({ labels }) => labels)) return undefined;
  return pod.containers || pod.containerCount === 1 ? false : undefined;
}

function judge(snapshot: Snapshot, attempt: Attempt): Fault | undefined {
  const { client, server, basis } = attempt;
  const policy = strictPolicy(snapshot, attempt);
  const [isClientIn, isServerIn] = [client, server].map((pod) => isInMesh(snapshot, pod));
  const isOutside = isClientIn === false;
  const holds = {
    certain: true,
    // A gateway logs the same for a host name that it does not serve.
    logged: !isClientIn && !server?.name.includes("gateway") && (policy !== undefined || isOutside),
    reset: policy !== undefined && isOutside && isServerIn !== false,
    configured: policy !== undefined && isOutside && isServerIn === true,
  }[basis];
  if (!holds) return undefined;

  const isSure = basis === "certain" || (basis === "logged" && policy !== undefined && isOutside);
  return faultOf(snapshot, attempt, policy, isSure);
}

function faultOf(
  snapshot: Snapshot,
  attempt: Attempt,
  policy: PeerAuthentication | undefined,
  isSure: boolean,
): Fault {
  const { client, clientIp, server, namespace, basis } = attempt;
  const owner = client && ownerOf(snapshot, withTemplate(snapshot, client));
  const caller = owner
    ? qualifiedName(owner)
    : clientIp === undefined
      ? "a client"
      : formatIp(clientIp);
  const callee = server ? qualifiedName(ownerOf(snapshot, server)) : "the server";
  const inject: FixStep = {
    text: `Put ${caller} in the mesh: label its namespace, and create its pods again. If the mesh uses revisions or ambient mode, use the label that the server's namespace has.`,
    command: {
      type: "label",
      target: { type: "Namespace", name: client?.namespace ?? "CLIENT_NAMESPACE" },
      labels: [["istio-injection", "enabled"]],
    },
    disruptive: true,
  };
  const permit = {
    text: `Let ${callee} alone take plain text too, from any client, with a PeerAuthentication in ${namespace ?? "its namespace"} that selects its pods.`,
    snippet: "spec:\n  selector:\n    matchLabels: SERVER_LABELS\n  mtls:\n    mode: PERMISSIVE",
  };
  return {
    anchor: `mutual-tls ${client?.namespace ?? "?"}`,
    variant: "mutual-tls",
    severity: basis === "configured" && !firstComplaint(snapshot) ? "warning" : "error",
    confidence: isSure ? "confirmed" : "likely",
    title: `Istio demands mutual TLS for ${callee}, and ${caller} is outside the mesh`,
    summary: `${policy ? `The PeerAuthentication ${qualifiedName(policy)} is STRICT, so the` : "The"} server's proxy takes only mutual TLS. A client without a proxy of its own sends plain text, and its connection is reset.`,
    nodes: [],
    subjects: [client, server]
      .filter(isDefined)
      .map((pod) => workloadSubject(ownerOf(snapshot, pod))),
    evidence: [
      attempt.at,
      ...citeIf(policy?.mode, "mutual TLS is required"),
      ...citeIf(
        isInMesh(snapshot, client) === false ? client : undefined,
        "the client has no sidecar",
      ),
    ],
    fix: oneOf([inject], [permit]),
  };
}
