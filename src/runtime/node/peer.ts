import type { Peer } from "../../api/operation.ts";
import { parseIp } from "../../net/ip.ts";
import { contains, type Prefix } from "../../net/prefix.ts";

/** Without the port that some proxies add, or the IPv6 form of an IPv4 address. */
function bare(address: string): string {
  const withPort = /^\[([^\]]+)\](?::\d+)?$/.exec(address) ?? /^([\d.]+):\d+$/.exec(address);
  return (withPort?.[1] ?? address).replace(/^::ffff:(?=\d+\.)/i, "");
}

/** The client is the last address that no trusted proxy has: those before it are its own word. */
export function peerBehind(
  trustedProxies: readonly Prefix[],
  socketAddress: string,
  header: (name: string) => string | undefined,
): Peer {
  function isTrusted(address: string): boolean {
    const ip = parseIp(address);
    return ip !== undefined && trustedProxies.some((prefix) => contains(prefix, ip));
  }

  const nearest = bare(socketAddress);
  if (!isTrusted(nearest)) return { address: nearest };

  const chain = (header("X-Forwarded-For")?.split(",") ?? []).map((hop) => bare(hop.trim()));
  const client = chain.findLast((address) => !isTrusted(address)) ?? chain[0];
  return {
    address: client !== undefined && parseIp(client) !== undefined ? client : nearest,
    secure: header("X-Forwarded-Proto")?.startsWith("https"),
  };
}
