import type { Evidence } from "../../../analysis/report.ts";
import { printable } from "../../../report/printable.ts";
import type { Hop, Path, StepKind } from "../../../trace/types.ts";
import { capitalised } from "../core/format.ts";
import { TONES, type Tone } from "../ui/badges.tsx";
import { Icon, type IconName } from "../ui/icon.tsx";
import type { View } from "../ui/view.ts";

const PLACE_ICONS = { node: "node", pod: "bundle", external: "outside" } as const;

/** What a hop did to the packet, where that is worth a word in the picture. */
const DEEDS: Partial<Record<StepKind, string>> = {
  translate: "NAT",
  balance: "balanced",
  route: "routed",
  bridge: "bridged",
  tunnel: "tunnel",
};

interface Station {
  readonly icon: IconName;
  readonly name: string;
  readonly caption: string;
  readonly tone: Tone | "unreached";
}

function passed({ place, name, steps }: Hop<Evidence>): Station {
  const deeds = new Set(steps.flatMap(({ kind, minor }) => (minor ? [] : (DEEDS[kind] ?? []))));
  const caption = [place === "external" ? "outside" : place, ...deeds].join(" · ");
  return { icon: PLACE_ICONS[place], name, caption, tone: "plain" };
}

/** The hops of one direction. If the path stops in it, they end with the hop that stopped it. */
function stationsOf(path: Path<Evidence>, onReply: boolean, goal: string): Station[] {
  const { stop, outcome } = path;
  const hops = onReply ? path.reply : path.hops;
  const stations = hops.map(passed);
  const last = stations.at(-1);
  if (!last) return [];

  if (outcome === "delivered" || (stop?.onReply && !onReply)) {
    return stations.with(-1, { ...last, tone: "good", icon: "check" });
  }

  const index = hops.findLastIndex(({ name }) => name === stop?.at);
  const failing: Station = {
    name: hops[index]?.name ?? last.name,
    icon: outcome === "unknown" ? "question" : "cross",
    caption: [`${capitalised(outcome)} here`, stop?.chain ?? stop?.cause.replaceAll("-", " ")]
      .filter(Boolean)
      .join(" · "),
    tone: TONES[outcome],
  };
  const caption = outcome === "unknown" ? "may be reached" : "not reached";
  return [
    ...stations.slice(0, index),
    failing,
    { icon: "target", name: goal, caption, tone: "unreached" },
  ];
}

function Lane({ label, stations }: { label: string; stations: readonly Station[] }): View {
  return (
    <ol class="lane" aria-label={label}>
      {stations.map(({ icon, name, caption, tone }) => (
        <li class={tone}>
          <span class="station">
            <Icon name={icon} />
          </span>
          <strong>{printable(name)}</strong>
          <small>{printable(caption)}</small>
        </li>
      ))}
    </ol>
  );
}

/** The way there, and the way back if that is where it fails. */
export function PathPicture({ path, to }: { path: Path<Evidence>; to: string }): View {
  const client = path.hops[0]?.name ?? "the client";
  return (
    <div class="picture">
      <Lane label="Request" stations={stationsOf(path, false, path.backend ?? to)} />
      {path.stop?.onReply && <p class="eyebrow">The reply</p>}
      {path.stop?.onReply && <Lane label="Reply" stations={stationsOf(path, true, client)} />}
    </div>
  );
}
