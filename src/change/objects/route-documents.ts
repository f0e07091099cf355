import {
  CLASS_ANNOTATION,
  GATEWAY_GROUP,
  type Gateway,
  type RouteRule,
  type TrafficRoute,
} from "../../model/facts/kube.ts";
import type { JsonObject } from "../../model/platform/operation.ts";

const API_VERSION = `${GATEWAY_GROUP}/v1`;
const INGRESS_TYPES = new Map([
  ["exact", "Exact"],
  ["prefix", "Prefix"],
]);
const ROUTE_TYPES = new Map([
  ["exact", "Exact"],
  ["prefix", "PathPrefix"],
]);

/** The rules by their index in the manifest. Undefined if one has no backend to tell that by. */
function byIndex(rules: readonly RouteRule[]): RouteRule[][] | undefined {
  const groups: RouteRule[][] = [];
  for (const rule of rules) {
    const index = /^\/spec\/rules\/(\d+)\//.exec(rule.backends[0]?.pointer ?? "")?.[1];
    if (index === undefined) return undefined;
    groups[Number(index)] = [...(groups[Number(index)] ?? []), rule];
  }
  return Array.from(groups, (group) => group ?? []);
}

export function routeBody(route: TrafficRoute): JsonObject | undefined {
  const groups = route.rules && byIndex(route.rules.filter(({ match }) => match !== "default"));
  if (!groups) return undefined;
  return route.type === "Ingress" ? ingressBody(route, groups) : gatewayRouteBody(route, groups);
}

function ingressBackend({ backends: [backend] }: RouteRule): JsonObject {
  const port = backend?.port?.value;
  return {
    service: {
      name: backend?.name,
      port: typeof port === "string" ? { name: port } : { number: port },
    },
  };
}

function ingressBody(route: TrafficRoute, groups: readonly RouteRule[][]): JsonObject {
  const fallback = route.rules?.find(({ match }) => match === "default");
  const rules = groups.map((group) => {
    const paths = group.map((rule) => {
      return {
        path: rule.path,
        pathType: INGRESS_TYPES.get(rule.match),
        backend: ingressBackend(rule),
      };
    });
    return { host: group[0]?.host, http: { paths } };
  });
  return {
    apiVersion: "networking.k8s.io/v1",
    metadata: { annotations: { [CLASS_ANNOTATION]: route.classAnnotation?.value } },
    spec: {
      ingressClassName: route.className?.value || undefined,
      defaultBackend: fallback && ingressBackend(fallback),
      rules,
    },
  };
}

function gatewayRouteBody(route: TrafficRoute, groups: readonly RouteRule[][]): JsonObject {
  const rules = groups.map((group) => ({
    matches: group.map(({ path, match }) => ({
      path: { value: path, type: ROUTE_TYPES.get(match) ?? "RegularExpression" },
    })),
    backendRefs: group[0]?.backends.map(({ name, namespace, port, weight }) => {
      return { name, namespace: namespace?.value, port: port?.value, weight };
    }),
  }));
  const parentRefs = route.parents?.map(({ name, namespace, section, port }) => {
    return { name, namespace, sectionName: section?.value, port: port?.value };
  });
  return {
    apiVersion: API_VERSION,
    spec: { hostnames: route.hosts?.map(({ value }) => value), parentRefs, rules },
  };
}

export function gatewayBody({ className, listeners }: Gateway): JsonObject | undefined {
  const written = listeners?.map(({ name, port, protocol, hostname, from }) => ({
    ...{ name, port, protocol: protocol?.value, hostname: hostname?.value },
    allowedRoutes: {
      namespaces: { from: typeof from.value === "string" ? from.value : "Selector" },
    },
  }));
  return (
    written && {
      apiVersion: API_VERSION,
      spec: { gatewayClassName: className?.value, listeners: written },
    }
  );
}
