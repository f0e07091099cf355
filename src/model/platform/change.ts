import type { JsonObject, Operation } from "./operation.ts";

export interface Step {
  readonly text: string;
  /**
   * Operations are printed as one command, and tried on the model. Text is for a command that no
   * operation describes, and must quote whatever came from the bundle.
   */
  readonly command?: Operation | readonly Operation[] | string;
  /** The nodes on which the command runs. Absent for kubectl, and where the input does not tell. */
  readonly nodes?: readonly string[];
  /** A manifest to apply, which is tried, or lines to put in a file. */
  readonly snippet?: JsonObject | string;
  /** It interrupts traffic or restarts workloads. */
  readonly disruptive?: boolean;
}

/** Stands for the steps that restart the changed component, which depend on the nodes. */
export const RESTART = "restart";

/** How to change one setting, in order. */
export type Change = readonly (Step | typeof RESTART)[];

export interface DaemonSet {
  readonly namespace: string;
  readonly name: string;
  /** A label of its pods, as `key=value`. */
  readonly selector: string;
}

/** `nested("ipvs.strictARP", "true")` is that field as YAML. */
export function nested(path: string, value: string): string {
  const keys = path.split(".").map((key, depth) => `${"  ".repeat(depth)}${key}:`);
  return `${keys.join("\n")} ${value}`;
}

/** RKE2 installs its add-ons with Helm, which undoes an edit of their objects. */
export function setChartValues(chart: string, values: string): Step {
  return {
    text: `Add this to the HelmChartConfig ${chart}, or create it with kubectl apply. Helm owns the chart's objects, and undoes a direct edit.`,
    snippet: {
      apiVersion: "helm.cattle.io/v1",
      kind: "HelmChartConfig",
      metadata: { name: chart, namespace: "kube-system" },
      spec: { valuesContent: values },
    },
  };
}

export function keepInInventory(snippet: string): Step {
  return { text: "Set the same in Kubespray's inventory, so that its next run keeps it.", snippet };
}

export function setMachineConfig(machines: string, path: string, value: string): Step {
  return {
    text: `Patch the machine configuration of ${machines} with this, by talosctl patch machineconfig.`,
    snippet: nested(path, value),
  };
}

export const APPLY_TALOS_MANIFESTS: Step = {
  text: "Have Talos apply its manifests again, at the version that the cluster has.",
  command: "talosctl --nodes CONTROL_PLANE_ADDRESS upgrade-k8s --to CURRENT_VERSION",
};
