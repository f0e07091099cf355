import { type KubeObject, qualifiedName } from "../../../model/facts/kube.ts";
import { type Json, patchOf } from "../../../model/platform/operation.ts";
import { kubectlFor, withKubectl } from "../commands.ts";
import type { Fix, FixStep } from "../rule.ts";
import { sh } from "../shell.ts";

/** An Ingress, or an object of the Gateway API. */
export type RouteObject = KubeObject & { readonly type: string };

/** One operation of a JSON patch. */
export type FieldChange = {
  readonly op: "test" | "add" | "remove";
  readonly path: string;
  readonly value?: Json;
};

/** As an anchor or a subject. */
export function routeSubject(object: RouteObject): string {
  return `${object.type.toLowerCase()}/${qualifiedName(object)}`;
}

/** `gateway` alone can mean Istio's kind. */
function resourceOf({ type }: RouteObject): string {
  return type === "Gateway" ? "gateway.gateway.networking.k8s.io" : type.toLowerCase();
}

export function patchRoute(object: RouteObject, text: string, changes: FieldChange[]): FixStep {
  const command = patchOf({ ...object, type: resourceOf(object) }, changes);
  const lasting = object.isManifest
    ? " Change its manifest too, or the next apply undoes this."
    : "";
  return { text: text + lasting, command };
}

export function describeRoute(object: RouteObject): string {
  return `${kubectlFor(object)} ${sh`describe ${resourceOf(object)} ${object.name}`}`;
}

export function verifyRoute(object: RouteObject, expect: string): Fix["verify"] {
  return { ...withKubectl(describeRoute(object)), expect };
}
