import { groupBy } from "../base/collections.ts";
import type { Component, Config } from "../model/facts/config.ts";
import { descriptorOf } from "../model/facts/kinds.ts";
import { type Located, stated } from "../model/facts/source.ts";
import type { Snapshot } from "../model/snapshot/snapshot.ts";
import { restartProxy } from "./proxy/index.ts";
import type { Simulation } from "./simulation.ts";
import { simulatedAt } from "./sources.ts";
import type { ChangeOf, Effect } from "./types.ts";
import { sameValue } from "./values.ts";

/** Those that write routes, devices or rules on the nodes. kube-proxy's work is simulated. */
const READ_BY_RULES_ALONE = new Set<Component>(["coredns", "ingress-nginx", "kubeadm"]);

type Settings = Config["settings"];

/** An edit replaces all configurations that have one key, so those are joined first. */
function configsOf(snapshot: Snapshot, component: Component): { first: Config; joined: Config }[] {
  const written = snapshot.configs(component).filter(({ form }) => form !== "running");
  const { key } = descriptorOf("config");
  const groups = groupBy(written, (config) => `${snapshot.hostOf(config)?.name} ${key(config)}`);
  return [...groups.values()].flatMap(([first, ...others]) => {
    if (!first) return [];
    const all = [...others, first];
    const settings = new Map(all.flatMap((config) => [...config.settings]));
    return [{ first, joined: { ...first, settings, whole: all.some(({ whole }) => whole) } }];
  });
}

/** Gives settings new values wherever they are made. An empty list unsets one. */
function changeSettings(
  simulation: Simulation,
  at: Located,
  component: Component,
  changed: Settings,
  isEdited: (config: Config) => boolean = () => true,
): void {
  const configs = configsOf(simulation.snapshot, component).filter(({ first }) => isEdited(first));
  const isSet = (key: string) => configs.some(({ joined }) => joined.settings.has(key));
  const effects = configs.flatMap(({ first, joined }): Effect[] => {
    const settings = new Map(joined.settings);
    for (const [key, values] of changed) {
      // Beside `--config`, a component's flags are not where its settings go.
      const wouldHold = !isSet(key) && !(joined.form === "flags" && settings.has("config"));
      if (values.length === 0) settings.delete(key);
      else if (settings.has(key) || wouldHold) settings.set(key, values);
    }
    if (sameValue(settings, joined.settings)) return [];
    const place = simulatedAt(at);
    const source = { ...place.source, file: first.source.file };
    return [{ at, before: first, after: { ...joined, source, line: place.line, settings } }];
  });

  const isHeld = configs.some(
    ({ joined }) => !(joined.form === "flags" && joined.settings.has("config")),
  );
  const unheld = new Map(
    [...changed].filter(([key, values]) => !isHeld && !isSet(key) && values.length > 0),
  );
  if (unheld.size > 0) {
    const config: Config = {
      kind: "config",
      ...simulatedAt(at),
      component,
      form: "file",
      settings: unheld,
      whole: false,
    };
    effects.push({ at, after: config });
  }
  if (effects.length === 0) {
    simulation.changesNothing(at, `${component} is already set so.`);
    return;
  }
  const before = simulation.snapshot;
  simulation.record(effects);
  simulation.assume(`${component} is restarted with its new settings.`);
  if (component === "kube-proxy") restartProxy(simulation, at, undefined, before);
  else restart(simulation, { at, component });
}

export function set(simulation: Simulation, { at, component, key, values }: ChangeOf<"set">): void {
  changeSettings(
    simulation,
    at,
    component,
    new Map([[key, values.map((value) => stated(at, value))]]),
  );
}

export function restart(
  simulation: Simulation,
  { at, component, nodes }: Omit<ChangeOf<"restart">, "type">,
): void {
  if (component === "kube-proxy") restartProxy(simulation, at, nodes);
  else if (!READ_BY_RULES_ALONE.has(component))
    simulation.cannotModel(
      at,
      `What ${component} does on the nodes as it starts is not modelled.`,
      { nodes },
    );
}

/** The settings in a manifest. With `isWhole`, those that it leaves out are unset. */
export function applyConfig(simulation: Simulation, asked: Config, isWhole = asked.whole): void {
  const { component, form, via, pod, workload } = asked;
  const isCounterpart = (config: Config) => {
    return sameValue(
      [form, via, pod, workload],
      [config.form, config.via, config.pod, config.workload],
    );
  };
  const counterparts = simulation.snapshot.configs(component).filter(isCounterpart);
  if (counterparts.some(({ settings }) => sameValue(settings, asked.settings))) {
    simulation.changesNothing(asked, `The settings of ${component} are as before.`);
    return;
  }
  const isProxy = component === "kube-proxy";
  if (counterparts.length === 0 && !isProxy) {
    simulation.record([{ at: asked, after: asked }]);
    restart(simulation, { at: asked, component });
    return;
  }

  const old = counterparts.find(({ whole }) => whole === asked.whole) ?? counterparts[0];
  const dropped = isWhole
    ? [...(old?.settings.keys() ?? [])].filter((key) => !asked.settings.has(key))
    : [];
  const differing = [...asked.settings].filter(
    ([key, values]) => !sameValue(old?.settings.get(key), values),
  );
  const changed: Settings = new Map([
    ...differing,
    ...dropped.map((key): [string, []] => [key, []]),
  ]);
  const at = differing[0]?.[1][0] ?? asked;
  changeSettings(simulation, at, component, changed, isProxy ? undefined : isCounterpart);
}
