import type { Component } from "../../facts/config.ts";
import type { Snapshot } from "../../snapshot/snapshot.ts";
import type { Change, DaemonSet, Step } from "../change.ts";
import type { Operation } from "../operation.ts";
import type { NodeListener } from "../ports.ts";

export type InstallerName =
  | "k3s"
  | "rke2"
  | "kubespray"
  | "kubekey"
  | "microk8s"
  | "kubeadm"
  | "k0s"
  | "talos"
  | "openshift"
  | "eks"
  | "aks"
  | "gke";

/** All that is known of one installer. Every field is stated, so that none is forgotten. */
export interface Installer extends Administration {
  readonly name: InstallerName;
  /** What people call it, as the source of a pattern. */
  readonly words: string;
  readonly signs: {
    /** In the version of Kubernetes, or of a Node's kernel. */
    readonly version: RegExp | null;
    /** A Node's name, or the key of one of its labels. */
    readonly node: RegExp | null;
    /** The name of a pod in kube-system. */
    readonly pod: RegExp | null;
  };
  /** Its own settings that state the pod and Service ranges. */
  readonly ranges: Readonly<Record<"pods" | "services", readonly [Component, string]>> | null;
  readonly ports: readonly NodeListener[];
}

/** How a cluster is changed. One whose installer is unknown has this much. */
export interface Administration {
  readonly title: string;
  /** A cloud runs the control plane, and its balancers check each node's health. */
  readonly managed: boolean;
  /** Unless told otherwise: the network plugin that it installs, and whether it chooses IPVS mode. */
  readonly defaults: { readonly plugin: string | null; readonly ipvs: boolean };
  /** The service that holds the kubelet, and whatever else is built in. */
  readonly service: Units | Step;
  /** The static pod that balances a node's connections to the apiservers, by its software. */
  readonly balancerPods: Readonly<Record<string, string>>;
  readonly proxy: {
    /** Null if it restarts with `service`. Deleting a static pod through the API restarts nothing. */
    readonly runsAs: DaemonSet | "static-pod" | null;
    /** Commands that print its log and its settings. One that is not kubectl's runs on a node. */
    readonly log: string;
    readonly show: string;
    set(setting: ProxyOption, snapshot: Snapshot): Change;
  };
  readonly kubelet: {
    readonly show: string;
    set(setting: KubeletOption, snapshot: Snapshot): Change;
  };
  readonly dns: {
    /** The namespace and label of its pods, as kubectl's arguments. */
    readonly pods: string;
    readonly restart: Operation;
    /** Where the servers that it forwards to are named. */
    readonly upstreams: readonly Step[];
  };
  advertise(address: string, snapshot: Snapshot): Change;
  /** Switches off a built-in add-on. Null if it lacks that one. */
  readonly disable: Readonly<
    Record<"serviceLb" | "traefik", ((snapshot: Snapshot) => Change) | null>
  >;
}

/** How its components are set, which a family of installers can share. */
export type ComponentSettings = Pick<Administration, "proxy" | "kubelet" | "advertise">;

/** systemd units, by the node's role. */
export interface Units {
  readonly server: string;
  readonly agent: string;
  /** Matches both, for a node whose role is unknown. */
  readonly either: string;
}

export interface ProxyOption {
  readonly flag: string;
  /** As on a command line. */
  readonly value: string;
  /** Its path and value in a KubeProxyConfiguration, if it has a field there. */
  readonly field?: { readonly path: string; readonly yaml: string };
}

export interface KubeletOption {
  readonly flag: "cluster-dns" | "cluster-domain" | "resolv-conf";
  readonly value: string;
  /** As YAML of a KubeletConfiguration. */
  readonly field: string;
}
