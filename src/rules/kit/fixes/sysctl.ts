import type { Host } from "../../../model/snapshot/snapshot.ts";
import { namesOf, whereOf } from "../checks/hosts.ts";
import type { Fix, FixStep } from "../rule.ts";
import { run, sh } from "../shell.ts";
import { runOn } from "./ways.ts";

/** Files in sysctl.d are applied in order of name, so this one overrides a distribution's. */
const FILE = "/etc/sysctl.d/99-zz-kubernetes.conf";

export function setSysctls(
  seen: readonly { readonly host?: Host }[],
  keys: readonly string[],
  value: number,
): FixStep[] {
  const settings = keys.map((key) => `${key}=${value}`);
  return runOn(namesOf(seen), [
    { text: `On ${whereOf(seen)}, change the running value.`, command: run`sysctl -w ${settings}` },
    {
      text: `Keep it across reboots in ${FILE}, and remove any line in /etc/sysctl.conf that says otherwise.`,
      snippet: keys.map((key) => `${key} = ${value}`).join("\n"),
      effect: [],
    },
  ]);
}

export function verifySysctls(on: string, keys: readonly string[], value: number): Fix["verify"] {
  return { on, command: sh`sysctl ${keys}`, expect: `It prints ${value}, also after a reboot.` };
}

/** In a key, the dots of a device's name are written as slashes. */
export function deviceKey(device: string, name: string): string {
  return `net.ipv4.conf.${device.replaceAll(".", "/")}.${name}`;
}
