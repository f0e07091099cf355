import type { BalancerFact } from "./balancer.ts";
import type { CiliumFrontend } from "./cilium.ts";
import type { ConfigFact } from "./config.ts";
import type { FirewallFact } from "./firewall.ts";
import type { HealthFact } from "./health.ts";
import type { HostFact } from "./host.ts";
import type { KubeFact } from "./kube.ts";
import type { Listing } from "./listing.ts";
import type { MessageFact } from "./message.ts";
import type { Source } from "./source.ts";
import type { Unmodelled } from "./unmodelled.ts";

export type Fact =
  | HostFact
  | HealthFact
  | CiliumFrontend
  | FirewallFact
  | KubeFact
  | ConfigFact
  | BalancerFact
  | MessageFact
  | Unmodelled
  | Listing;

export type FactKind = Fact["kind"];
export type FactOf<Kind extends FactKind> = Extract<Fact, { kind: Kind }>;

/** A fact that its parser is still filling in. */
export type Draft<T extends Fact> = { -readonly [Key in keyof T]: T[Key] };

/** What one source says. */
export interface Reading {
  readonly source: Source;
  readonly facts: readonly Fact[];
}
