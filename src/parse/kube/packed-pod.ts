import type { ContainerPort, Labels, Pod } from "../../model/kube-facts.ts";
import type { Located, Source, Stated } from "../../model/source.ts";
import type { Ip } from "../../net/ip.ts";
import type { ParseContext } from "../format.ts";

// A large cluster's pods differ in little but name and address. Counted from each pod's own line,
// even their fields' lines are equal, so the fields are stored once and rebuilt when asked for.

type Label = Stated<string> & { readonly key: string };

/** Keeps one copy of equal lists, with lines that count from their owner's. */
class Pool<T extends Located> {
  private readonly lists = new Map<string, readonly T[]>();
  private readonly describe: (item: T) => string;

  constructor(describe: (item: T) => string) {
    this.describe = describe;
  }

  share(items: readonly T[] | undefined, owner: Located): readonly T[] | undefined {
    if (!items) return undefined;
    const key = items.map((item) => `${item.line - owner.line} ${this.describe(item)}`).join("\n");
    const known = this.lists.get(key);
    if (known) return known;

    const relative = items.map((item) => ({ ...item, line: item.line - owner.line }));
    this.lists.set(key, relative);
    return relative;
  }
}

function restore<T extends Located>(
  items: readonly T[] | undefined,
  owner: Located,
): T[] | undefined {
  return items?.map((item) => ({ ...item, source: owner.source, line: owner.line + item.line }));
}

class Pools {
  readonly texts = new Pool<Stated<string>>(({ value }) => value);
  readonly ips = new Pool<Stated<Ip>>(({ value }) => `${typeof value} ${value}`);
  readonly labels = new Pool<Label>(({ key, value }) => JSON.stringify([key, value]));
  readonly ports = new Pool<ContainerPort>(({ protocol, port, hostPort, hostIp, name }) => {
    return `${protocol} ${port} ${hostPort} ${hostIp} ${name}`;
  });
}

function createPools(): Pools {
  return new Pools();
}

class PackedPod implements Pod {
  readonly kind = "pod";
  readonly source: Source;
  readonly line: number;
  readonly name: string;
  readonly namespace: string | undefined;
  readonly partial: boolean | undefined;
  readonly ips: Pod["ips"];
  readonly hostNetwork: boolean | undefined;
  readonly ready: boolean | undefined;
  readonly dnsPolicy: string | undefined;
  readonly #labels: readonly Label[] | undefined;
  readonly #node: readonly Stated<string>[] | undefined;
  readonly #status: readonly Stated<string>[] | undefined;
  readonly #hostIps: readonly Stated<Ip>[] | undefined;
  readonly #ports: readonly ContainerPort[] | undefined;

  /** On each pod, not on the prototype, so that spreading and merging see them. */
  static readonly #FIELDS: PropertyDescriptorMap = {
    labels: field((pod) => labelsFrom(restore(pod.#labels, pod))),
    node: field((pod) => restore(pod.#node, pod)?.[0]),
    status: field((pod) => restore(pod.#status, pod)?.[0]),
    hostIps: field((pod) => restore(pod.#hostIps, pod)),
    ports: field((pod) => restore(pod.#ports, pod)),
  };

  constructor(pod: Pod, pools: Pools) {
    this.source = pod.source;
    this.line = pod.line;
    this.name = pod.name;
    this.namespace = pod.namespace;
    this.partial = pod.partial;
    this.ips = pod.ips;
    this.hostNetwork = pod.hostNetwork;
    this.ready = pod.ready;
    this.dnsPolicy = pod.dnsPolicy;

    const labels = pod.labels && [...pod.labels].map(([key, label]) => ({ key, ...label }));
    this.#labels = pools.labels.share(labels, pod);
    this.#node = pools.texts.share(pod.node && [pod.node], pod);
    this.#status = pools.texts.share(pod.status && [pod.status], pod);
    this.#hostIps = pools.ips.share(pod.hostIps, pod);
    this.#ports = pools.ports.share(pod.ports, pod);
    Object.defineProperties(this, PackedPod.#FIELDS);
  }
}

function field(read: (pod: PackedPod) => unknown): PropertyDescriptor {
  return {
    enumerable: true,
    get(this: PackedPod): unknown {
      return read(this);
    },
  };
}

function labelsFrom(labels: readonly Label[] | undefined): Labels | undefined {
  return labels && new Map(labels.map((label) => [label.key, label]));
}

/** The same pod, in a fraction of the memory. */
export function packPod(pod: Pod, context: ParseContext): Pod {
  return new PackedPod(pod, context.shared(createPools));
}
