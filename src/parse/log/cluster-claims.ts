import { anyOf, EXTERNAL_ADDRESS, FAILS, type KnownClaim } from "./phrase.ts";

export const clusterClaims: readonly KnownClaim[] = [
  {
    id: "dns-fails",
    all: [anyOf("dns", "(?:ns)?lookups?", "resol(?:ve|ution)", "coredns"), FAILS],
  },
  {
    id: "vip-silent",
    all: [
      anyOf(EXTERNAL_ADDRESS.source, "address is assigned"),
      anyOf(FAILS.source, "no arp", "not announced"),
    ],
  },
  {
    id: "external-ip-pending",
    all: [
      anyOf(EXTERNAL_ADDRESS.source, "load ?balancer", "svclb\\S{0,60}"),
      anyOf("pending", "never gets"),
    ],
  },
  {
    id: "external-ip-flaps",
    all: [
      EXTERNAL_ADDRESS,
      anyOf("keeps? changing", "flap\\w{0,4}", "flip\\w{0,4}", "alternat\\w{1,3}"),
    ],
  },
  { id: "host-port-fails", all: [anyOf("host ?ports?"), anyOf(FAILS.source, "no longer")] },
  {
    id: "udp-stops-after-restart",
    all: [
      anyOf("udp", "statsd", "syslog"),
      anyOf(FAILS.source, "stops?", "stopped", "lost", "black ?hol\\w{1,3}"),
      anyOf(String.raw`(?:restart|redeploy|recreat|reschedul|rollout|replac)\w{0,4}`),
    ],
  },
  {
    id: "unexpected-pod-addresses",
    all: [
      anyOf("pods?"),
      anyOf("ips?", "address(?:es)?"),
      anyOf(
        "(?:outside|not in|not from) (?:of )?(?:the |my |our )?(?:pod )?(?:cidr|range|subnet)",
        "wrong (?:range|subnet|cidr)",
      ),
    ],
  },
];
