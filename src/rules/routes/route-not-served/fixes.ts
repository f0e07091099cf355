import {
  CLASS_ANNOTATION,
  describeRoute,
  type FieldChange,
  type Fix,
  type FixStep,
  type Gateway,
  type GatewayListener,
  type Json,
  NAMESPACE_NAME,
  patchRoute,
  plainName,
  qualifiedName,
  type RouteParent,
  type RouteRefusal,
  routeClasses,
  type Snapshot,
  type TrafficRoute,
  verifyRoute,
} from "../../kit/index.ts";

const MOST_WAYS = 3;

export function fixOf(snapshot: Snapshot, route: TrafficRoute, refusal: RouteRefusal): Fix {
  const isIngress = route.type === "Ingress";
  const ways = isIngress ? classWays(snapshot, route) : parentWays(snapshot, route, refusal);
  const [first = lastResort(route, refusal), ...others] = ways.slice(0, MOST_WAYS);
  return {
    steps: [first],
    ...(others.length > 0 && { alternatives: others.map((step) => ({ steps: [step] })) }),
    verify: verifyRoute(route, isIngress ? "it has an address" : "Accepted is True"),
  };
}

function lastResort(route: TrafficRoute, { cause }: RouteRefusal): FixStep {
  if (cause === "class") return { text: "Install a controller, with the class that is asked for." };
  if (cause === "parent") return { text: "Create the Gateway that the route names." };
  const text =
    "Compare the route's parentRefs, namespace and hostnames with its Gateway's listeners.";
  return {
    text,
    command: `${describeRoute(route)}; kubectl get gateways.gateway.networking.k8s.io -A -o yaml`,
  };
}

function set(path: string, value: Json): FieldChange {
  return { op: "add", path, value };
}

function classWays(snapshot: Snapshot, ingress: TrafficRoute): FixStep[] {
  const annotation = `/metadata/annotations/${CLASS_ANNOTATION.replace("/", "~1")}`;
  const removal: FieldChange[] = ingress.classAnnotation
    ? [{ op: "remove", path: annotation }]
    : [];
  return routeClasses(snapshot, "IngressClass").map(({ name }) => {
    const changes = [...removal, set("/spec/ingressClassName", plainName(name))];
    return patchRoute(ingress, `Give the Ingress the class ${name}.`, changes);
  });
}

function parentWays(snapshot: Snapshot, route: TrafficRoute, refusal: RouteRefusal): FixStep[] {
  const { cause, parent, gateway, listener } = refusal;
  if (cause === "parent" && parent) return otherGateways(snapshot, route, parent);
  if (cause === "class" && gateway) return otherClasses(snapshot, gateway);
  if (!parent || !gateway || !listener) return [];

  if (cause === "namespace") return [admitNamespace(route, gateway, listener)];
  if (cause === "hostname") return [listenForHost(route, gateway, listener)];
  const fields = {
    ...(parent.section && { sectionName: plainName(listener.name) }),
    ...(parent.port && { port: listener.port }),
  };
  return [
    changeParent(route, parent, `Attach the route to the listener ${listener.name}.`, fields),
  ];
}

function changeParent(
  route: TrafficRoute,
  parent: RouteParent,
  text: string,
  fields: object,
): FixStep {
  const pointer = `/spec/parentRefs/${Math.max(0, route.parents?.indexOf(parent) ?? 0)}`;
  return patchRoute(route, text, [
    { op: "test", path: `${pointer}/name`, value: parent.name },
    ...Object.entries(fields).map(([key, value]) => set(`${pointer}/${key}`, value)),
  ]);
}

function otherGateways(snapshot: Snapshot, route: TrafficRoute, parent: RouteParent): FixStep[] {
  const all = snapshot.facts("gateway");
  const namesakes = all.filter(({ name }) => name === parent.name);
  return (namesakes.length > 0 ? namesakes : all).slice(0, MOST_WAYS).map((gateway) => {
    const { name, namespace } = gateway;
    const isElsewhere = namespace && namespace !== (parent.namespace ?? route.namespace);
    return changeParent(
      route,
      parent,
      `Name the Gateway ${qualifiedName(gateway)} as the parent.`,
      {
        ...(name !== parent.name && { name: plainName(name) }),
        ...(isElsewhere && { namespace: plainName(namespace) }),
      },
    );
  });
}

function otherClasses(snapshot: Snapshot, gateway: Gateway): FixStep[] {
  return routeClasses(snapshot, "GatewayClass").map(({ name }) => {
    const change = set("/spec/gatewayClassName", plainName(name));
    return patchRoute({ ...gateway, type: "Gateway" }, `Give the Gateway the class ${name}.`, [
      change,
    ]);
  });
}

/** Admits the one namespace, since `from: All` would let every namespace publish routes. */
function admitNamespace(route: TrafficRoute, gateway: Gateway, listener: GatewayListener): FixStep {
  const namespace = plainName(route.namespace ?? "");
  const { value: from } = listener.from;
  if (typeof from !== "string") {
    const parts = from.op === "all" ? from.parts : [from];
    const labels = parts.flatMap((part) => {
      return part.op === "label" && part.key !== NAMESPACE_NAME
        ? [[part.key, part.values[0] ?? ""] as const]
        : [];
    });
    if (
      labels.length < parts.length ||
      labels.some((label) => !/^\w[\w./-]*=[\w.-]*$/.test(label.join("=")))
    ) {
      return {
        text: `Change the selector of the listener ${listener.name} so that it matches ${namespace}.`,
      };
    }
    const text =
      "If the Gateway's owner agrees, give the namespace the labels that the listener asks for.";
    return {
      text,
      command: { type: "label", target: { type: "Namespace", name: namespace }, labels },
    };
  }

  const values = [plainName(gateway.namespace ?? ""), namespace];
  const selector = { matchExpressions: [{ key: NAMESPACE_NAME, operator: "In", values }] };
  const pointer = `/spec/listeners/${gateway.listeners?.indexOf(listener)}`;
  return patchRoute(
    { ...gateway, type: "Gateway" },
    `Let the listener ${listener.name} take routes from ${namespace} too.`,
    [
      { op: "test", path: `${pointer}/name`, value: plainName(listener.name) },
      set(`${pointer}/allowedRoutes/namespaces`, { from: "Selector", selector }),
    ],
  );
}

function listenForHost(route: TrafficRoute, gateway: Gateway, listener: GatewayListener): FixStep {
  const served = listener.hostname?.value ?? "";
  const label = route.hosts?.[0]?.value.split(".", 1)[0] ?? "";
  const host = served.replace("*", label);
  const text = `Give the route a host that the listener ${listener.name} serves. If the route's own is right, add a listener for it to the Gateway ${qualifiedName(gateway)} instead.`;
  return patchRoute(route, text, [set("/spec/hostnames/0", host)]);
}
