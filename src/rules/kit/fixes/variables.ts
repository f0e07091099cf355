import type { ObjectReference, Pod } from "../../../model/facts/kube.ts";
import { patchOf, rolloutRestart } from "../../../model/platform/operation.ts";
import type { ConfiguredAddress } from "../../../model/query/configured-addresses.ts";
import type { Snapshot } from "../../../model/snapshot/snapshot.ts";
import { kubectlFor } from "../commands.ts";
import type { FixStep } from "../rule.ts";
import { plainName, sh } from "../shell.ts";
import { ownerOf } from "./patch.ts";

export type SettingPlace = Pick<ConfiguredAddress, "container" | "from" | "setting" | "configMap">;

/** Their pods are replaced when their template changes. */
const ROLLED_OUT = new Set(["Deployment", "StatefulSet", "DaemonSet"]);

/**
 * Changes one of a container's settings, where it is written. Without the whole new `value`, which
 * may hold a password that was not read, the reader edits it as `text` says.
 */
export function changeSetting(
  snapshot: Snapshot,
  pod: Pod,
  { container, from, setting, configMap }: SettingPlace,
  text: string,
  value?: string,
): FixStep[] {
  const owner = ownerOf(snapshot, pod);
  if (configMap) {
    const map = { type: "ConfigMap", name: configMap.name, namespace: pod.namespace };
    const isVariable = value !== undefined && setting === configMap.key;
    const command = isVariable ? patchOf(map, { data: { [setting]: value } }) : edit(map);
    const where = `It is under ${configMap.key} in the ConfigMap ${configMap.name}.`;
    return [{ text: `${text} ${where}`, command }, restart(owner)];
  }

  if (!ROLLED_OUT.has(owner.type) && owner.type !== "CronJob") {
    const again = `Do so in the manifest of the ${owner.type} ${owner.name}, and create it again.`;
    return [{ text: `${text} ${again}`, disruptive: true }];
  }
  if (from !== "env" || value === undefined)
    return [{ text, command: edit(owner), disruptive: true }];
  const variables = [[setting, value]] as const;
  return [
    { text, command: { type: "set-env", target: owner, container, variables }, disruptive: true },
  ];
}

function reference({ type, name }: ObjectReference): string {
  return `${type.toLowerCase()}/${plainName(name)}`;
}

function edit(object: ObjectReference): string {
  return `${kubectlFor(object)} ${sh`edit ${reference(object)}`}`;
}

function restart(owner: ObjectReference): FixStep {
  return {
    text: "Replace the pods, so that they read it again.",
    command: ROLLED_OUT.has(owner.type) ? rolloutRestart(owner) : undefined,
    disruptive: true,
  };
}

/** Runs a command in one pod of the workload. */
export function execIn(snapshot: Snapshot, pod: Pod, words: readonly string[]): string {
  const owner = ownerOf(snapshot, pod);
  const target = owner.type === "CronJob" ? "POD" : reference(owner);
  return `${kubectlFor(owner)} ${sh`exec ${target} -- ${words}`}`;
}
