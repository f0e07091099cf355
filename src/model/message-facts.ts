import type { Ip } from "../net/ip.ts";
import type { Prefix } from "../net/prefix.ts";
import type { Located } from "./source.ts";

/** What a message names. Each entry of the message tables says which of these it fills. */
export interface MessageDetails {
  readonly ip?: Ip;
  readonly port?: number;
  /** The second address, such as the sender's. */
  readonly otherIp?: Ip;
  readonly otherPort?: number;
  readonly prefix?: Prefix;
  readonly otherPrefix?: Prefix;
  readonly device?: string;
  readonly otherDevice?: string;
  /** A node, server, mode or version. */
  readonly name?: string;
}

export interface Occurrence extends Located {
  /** Milliseconds. Many logs omit the year or count from boot, so compare within one source. */
  readonly time?: number;
}

/** A known log line, event or error message. Repeats with equal details are one fact. */
export interface Message extends Occurrence, MessageDetails {
  readonly kind: "message";
  readonly id: string;
  readonly count: number;
  /** The last few times that it was seen, oldest first. */
  readonly latest: readonly Occurrence[];
}

/** A symptom or statement found in prose. It ranks leads and can complete a `likely` finding. */
export interface Claim extends Located, MessageDetails {
  readonly kind: "claim";
  readonly id: string;
}

export type MessageFact = Message | Claim;
