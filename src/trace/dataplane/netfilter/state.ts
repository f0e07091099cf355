// What netfilter and IPVS note on a packet, and remember between the packets of one run.
import type { Located } from "../../../model/facts/source.ts";
import { derived, derivedBy, type Host } from "../../../model/snapshot/snapshot.ts";
import type { IpPort } from "../../../net/port.ts";
import type { Flow, Packet } from "../../engine/packet.ts";
import type { Run } from "../../engine/run.ts";

const MOST_JUMPS = 20_000;

/** A conntrack entry. The two flows are each other's reverse until something is translated. */
export interface Connection {
  readonly original: Flow;
  reply: Flow;
  mark: number;
  /** The rule that translated each end, or "unchanged", which is just as final. */
  readonly translated: { from?: Located | "unchanged"; to?: Located | "unchanged" };
}

export interface Tracking {
  readonly connection: Connection;
  readonly isReply: boolean;
  readonly state: "new" | "established" | "related";
}

export interface TrackedPacket extends Packet {
  /** Undefined before conntrack has seen the packet, and when it found it invalid. */
  tracking?: Tracking | "untracked";
  /** IPVS has handled it, and will not again on this host. */
  balanced?: boolean;
}

interface HostMemory {
  readonly connections: Connection[];
  readonly balanced: { request: Flow; server: IpPort; at: Located }[];
}

const countOf = derived((_run: Run) => ({ jumps: 0 }));

export const memoryOf = derivedBy(
  (_run: Run, _host: Host): HostMemory => ({ connections: [], balanced: [] }),
);

/** Counts a jump. Chains that each call the next twice take exponential time without a loop. */
export function jumpsTooOften(run: Run): boolean {
  return ++countOf(run).jumps > MOST_JUMPS;
}

export function trackingOf(packet: TrackedPacket): Tracking | undefined {
  return packet.tracking === "untracked" ? undefined : packet.tracking;
}

/** The kernel ties an error to the offending packet's connection, so that NAT is undone. */
export function relate(error: TrackedPacket, offending: TrackedPacket): void {
  const connection = trackingOf(offending)?.connection;
  error.tracking = connection && { connection, isReply: true, state: "related" };
}
