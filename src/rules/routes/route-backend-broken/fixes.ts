import {
  type FieldChange,
  type Fix,
  type FixStep,
  GATEWAY_GROUP,
  hasPort,
  kubectlFor,
  patchRoute,
  plainName,
  type ResolvedBackend,
  type Service,
  type ServicePort,
  sh,
  type TrafficRoute,
  verifyRoute,
} from "../../kit/index.ts";

/** The places where one route names one backend. */
export type Uses = readonly [ResolvedBackend, ...ResolvedBackend[]];

interface Target {
  readonly name?: string;
  readonly namespace?: string;
  readonly port?: number;
}

/** Each change follows a test of the name, since the input may show the list's order wrongly. */
function retarget(uses: Uses, text: string, { name, namespace, port }: Target): FixStep {
  const { route } = uses[0];
  const isIngress = route.type === "Ingress";
  const fields = {
    name: name && plainName(name),
    namespace: namespace && plainName(namespace),
    port: port && isIngress ? { number: port } : port,
  };
  const changed = Object.entries(fields).filter(([, value]) => value !== undefined);

  const changes = uses.flatMap(({ backend }): FieldChange[] => [
    { op: "test", path: `${backend.pointer}/name`, value: backend.name },
    ...changed.map(([key, value]) => ({
      op: "add" as const,
      path: `${backend.pointer}/${key}`,
      value,
    })),
  ]);
  return patchRoute(route, text, changes);
}

function verified(route: TrafficRoute, [steps = [], ...others]: FixStep[][]): Fix {
  const expect = route.type === "Ingress" ? "each backend lists addresses" : "ResolvedRefs is True";
  const alternatives = others.map((each) => ({ steps: each }));
  return { steps, ...(others.length > 0 && { alternatives }), verify: verifyRoute(route, expect) };
}

/** The port whose target the route names, or else those that look like the web's, or else all. */
function likelyPorts(ports: readonly ServicePort[], wanted: unknown): readonly ServicePort[] {
  const targeted = ports.filter(
    ({ targetPort, nodePort }) => targetPort === wanted || nodePort === wanted,
  );
  const web = ports.filter(({ name, port }) => port === 80 || name === "http" || name === "web");
  return [targeted, web].find((each) => each.length > 0) ?? ports;
}

export function serviceFix(
  uses: Uses,
  intended: Service | undefined,
  elsewhere: readonly Service[],
): Fix {
  const [first] = uses;
  const { route, backend } = first;
  const ways = [[createService(first)]];
  const namesake = elsewhere.length === 1 ? elsewhere[0] : undefined;

  if (intended) {
    const [likely] = likelyPorts(intended.ports ?? [], backend.port?.value);
    const port = hasPort(intended, backend) ? undefined : likely?.port;
    ways.unshift([
      retarget(uses, `Point the backend at ${intended.name}.`, { name: intended.name, port }),
    ]);
  } else if (namesake?.namespace) {
    ways.unshift(reachNamespace(uses, namesake.namespace));
  }
  return verified(route, ways);
}

function reachNamespace(uses: Uses, namespace: string): FixStep[] {
  const { route } = uses[0];
  if (route.type === "Ingress") {
    const text = `An Ingress reaches only its own namespace. Move these paths to an Ingress in ${namespace}.`;
    return [{ text, snippet: `metadata:\n  namespace: ${plainName(namespace)}` }];
  }
  const step = retarget(uses, "Name the Service's namespace in the backend.", { namespace });
  return namespace === route.namespace ? [step] : [step, grant({ ...uses[0], namespace })];
}

function createService(use: ResolvedBackend): FixStep {
  const { name, port } = use.backend;
  if (typeof port?.value !== "number") {
    return { text: `Create the Service ${name}, with the port that the backend names.` };
  }
  const flags = [`--name=${name}`, `--port=${port.value}`, "--target-port=POD_PORT"];
  return {
    text: `Create the Service ${name}, for the Deployment and the port that should answer.`,
    command: `${kubectlFor(use)} ${sh`expose deployment DEPLOYMENT ${flags}`}`,
  };
}

export function portFix(uses: Uses): Fix {
  const { route, backend, service } = uses[0];
  const ways = likelyPorts(service?.ports ?? [], backend.port?.value).map(({ port }) => {
    return [retarget(uses, `Name the Service's port ${port} in the backend.`, { port })];
  });
  return verified(route, ways.slice(0, 3));
}

export function grantFix(use: ResolvedBackend): Fix {
  return verified(use.route, [[grant(use)]]);
}

function grant({ route, backend, namespace = "" }: ResolvedBackend): FixStep {
  const from = plainName(route.namespace ?? "ROUTE_NAMESPACE");
  const snippet = {
    apiVersion: `${GATEWAY_GROUP}/v1beta1`,
    kind: "ReferenceGrant",
    metadata: { name: `${backend.name}-from-${from}`, namespace: plainName(namespace) },
    spec: {
      from: [{ group: GATEWAY_GROUP, kind: route.type, namespace: from }],
      to: [{ group: "", kind: "Service", name: backend.name }],
    },
  };
  const text = `If the owner of ${namespace} agrees, apply this grant. It covers this one Service.`;
  return { text, snippet };
}
