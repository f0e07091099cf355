import {
  administration,
  type Citation,
  cite,
  citeDaemon,
  citeIf,
  describeFailure,
  eventsOf,
  type FixStep,
  failingDaemon,
  inRange,
  type KubeEvent,
  kubectlFor,
  metalLb,
  metalLbNamespace,
  metalLbPools,
  qualifiedName,
  rangeOf,
  repairDaemon,
  type Service,
  type Snapshot,
  serviceLb,
  sh,
} from "../../kit/index.ts";

export const VARIANTS = [
  "pool-full",
  "outside-pool",
  "no-pool",
  "controller-error",
  "controller-down",
  "class",
  "no-controller",
] as const;

/** Why a Service has no address. */
export interface Reason {
  readonly variant?: (typeof VARIANTS)[number];
  /** Completes the title. */
  readonly clause?: string;
  readonly detail: string;
  readonly evidence: readonly Citation[];
  readonly steps: readonly FixStep[];
}

const FAILED =
  /^(AllocationFailed|(Sync|Creating)LoadBalancerFailed|Failed(DeployModel|BuildModel))$/;
/** Pods of programs that give out addresses. */
const CONTROLLER =
  /metallb|kube-vip|purelb|openelb|loxilb|cloud-controller|cloud-provider|load-?balancer|^cilium|^svclb-/;

export function failureOf(snapshot: Snapshot, service: Service): KubeEvent | undefined {
  return eventsOf(snapshot, service).findLast(({ reason }) => FAILED.test(reason));
}

export function reasonOf(snapshot: Snapshot, service: Service): Reason {
  const event = failureOf(snapshot, service);
  const describe = `${kubectlFor(service)} ${sh`describe service ${service.name}`}`;
  const ofPools = service.loadBalancerClass && !event ? undefined : poolReason(snapshot, event);
  if (ofPools) return ofPools;

  if (event) {
    return {
      variant: "controller-error",
      clause: "its controller reports an error",
      detail: "The controller has tried to give it one, and failed with the quoted error.",
      evidence: [cite(event, "the controller's error")],
      steps: [
        {
          text: "Correct what the error names. The controller retries by itself.",
          command: describe,
        },
      ],
    };
  }
  const down = controllerDown(snapshot);
  if (down) return down;

  if (service.loadBalancerClass) {
    return {
      variant: "class",
      clause: `no controller has taken its class ${service.loadBalancerClass.value}`,
      detail:
        "A Service with a loadBalancerClass is ignored by every controller but the one set up for that class.",
      evidence: [cite(service.loadBalancerClass, "its class")],
      steps: [
        {
          text: "Run a controller for that class. If the class is a mistake, create the Service anew without it, since it cannot be changed.",
        },
      ],
    };
  }
  return (
    noController(snapshot) ?? {
      detail:
        "The input does not show why. Kubernetes gives out no such address itself: a cloud's controller or one such as MetalLB must.",
      evidence: [],
      steps: [
        {
          text: "Its events hold the controller's error. If there are none, no controller has seen it: install one.",
          command: describe,
        },
      ],
    }
  );
}

function poolReason(snapshot: Snapshot, event: KubeEvent | undefined): Reason | undefined {
  if (event ? event.reason !== "AllocationFailed" : !metalLb(snapshot)) return undefined;
  const pools = metalLbPools(snapshot);
  const evidence = [
    ...citeIf(event, "MetalLB's error"),
    ...pools.slice(0, 3).map((pool) => cite(pool.ranges?.[0] ?? pool, `the pool ${pool.name}`)),
  ];
  const command = sh`kubectl -n ${metalLbNamespace(snapshot)} edit ipaddresspools`;

  const listing = snapshot.listing("address-pools", { namespace: metalLbNamespace(snapshot) });
  if (listing && pools.length === 0) {
    return {
      variant: "no-pool",
      clause: "MetalLB has no address pool",
      detail: "MetalLB gives out only the addresses of an IPAddressPool.",
      evidence: [...evidence, cite(listing, "the list of pools, which is empty")],
      steps: [
        {
          text: "Create an IPAddressPool of free addresses on the nodes' network, and an L2Advertisement or BGPAdvertisement for it.",
        },
      ],
    };
  }
  if (event?.text.includes("not allowed in config")) {
    return {
      variant: "outside-pool",
      clause: "it asks for one outside MetalLB's pools",
      detail: "MetalLB grants a requested address only if a pool holds it.",
      evidence,
      steps: [
        {
          text: "Add that address to a pool, if it is free. Otherwise ask for one that a pool holds, or for none.",
          command,
        },
      ],
    };
  }
  if (event ? !event.text.includes("no available IPs") : !arePoolsFull(snapshot)) return undefined;
  return {
    variant: "pool-full",
    clause: "MetalLB has none left for it",
    detail: "Every address is taken in the pools that may serve it.",
    evidence,
    steps: [
      {
        text: "Add free addresses to a pool that is assigned automatically. MetalLB then retries by itself.",
        command,
      },
    ],
  };
}

function controllerDown(snapshot: Snapshot): Reason | undefined {
  const pods = snapshot.facts("pod").filter((pod) => {
    return /metallb.*controller-|load-balancer-controller-/.test(qualifiedName(pod));
  });
  const failing = pods.flatMap((pod) => failingDaemon(snapshot, pod) ?? []);
  const [first] = failing;
  if (!first || pods.some(({ ready }) => ready)) return undefined;
  return {
    variant: "controller-down",
    clause: `its controller ${describeFailure(first)}`,
    detail: `Addresses are given out by ${qualifiedName(first.pod)}.`,
    evidence: citeDaemon(snapshot, first),
    steps: [repairDaemon(snapshot, first)],
  };
}

function arePoolsFull(snapshot: Snapshot): boolean {
  const pools = metalLbPools(snapshot);
  const ranges = pools.flatMap((pool) => pool.ranges ?? []).map(({ value }) => value);
  const given = snapshot.facts("service").flatMap(({ ingress }) => ingress ?? []);
  const taken = [...new Set(given.map(({ value }) => value))];
  const isFull = (written: (typeof ranges)[number]) => {
    const range = "length" in written ? rangeOf(written) : written;
    return taken.filter((ip) => inRange(range, ip)).length > Number(range.to) - Number(range.from);
  };
  return ranges.length > 0 && ranges.every(isFull);
}

function noController(snapshot: Snapshot): Reason | undefined {
  const listing = snapshot.listing("pods");
  const mayHaveOne =
    administration(snapshot).managed ||
    metalLb(snapshot) ||
    serviceLb(snapshot)?.on ||
    snapshot.facts("pod").some(({ name }) => CONTROLLER.test(name)) ||
    snapshot.facts("service").some(({ ingress }) => ingress?.length);
  if (!listing || mayHaveOne) return undefined;
  return {
    variant: "no-controller",
    clause: "no load balancer is seen to be installed",
    detail:
      "Kubernetes gives out no such address itself: a cloud's controller or one such as MetalLB must.",
    evidence: [
      cite(listing, "the pods start here, and none is a known controller of load balancers"),
    ],
    steps: [
      {
        text: "Install one, such as MetalLB or kube-vip, and give it free addresses on the nodes' network. If the node port is enough, make it a NodePort Service instead.",
      },
    ],
  };
}
