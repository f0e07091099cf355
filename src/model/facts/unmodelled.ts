import type { Ip } from "../../net/ip.ts";
import { PLAIN_KIND } from "./defaults.ts";
import type { Descriptors } from "./descriptor.ts";
import type { Located } from "./source.ts";

/** The packets that a part of a change can bear on. */
export interface Reach {
  /** Those that pass these nodes. By default, any node. */
  readonly nodes?: readonly string[];
  /** Only requests to these addresses of a Service, whose fate the objects still tell. */
  readonly dialled?: readonly Ip[];
  /** Only the policies' verdicts for the pods at these addresses, which the objects give. */
  readonly policed?: readonly Ip[];
}

/** A part of a change that alters the nodes in an unknown way, so their captured state is stale. */
export interface Unmodelled extends Located, Reach {
  readonly kind: "unmodelled";
  readonly text: string;
}

export const UNMODELLED_KINDS: Descriptors<Unmodelled> = {
  unmodelled: {
    ...PLAIN_KIND,
    scope: "cluster",
    key: ({ text, nodes, policed }) => `${text} ${nodes} ${policed}`,
  },
};
