import { formatIp, type Ip, parseIp } from "./ip.ts";

/** The protocols that a Service can use. */
export type Transport = "tcp" | "udp" | "sctp";

export interface IpPort {
  readonly ip: Ip;
  readonly port: number;
}

export function parseTransport(text: string): Transport | undefined {
  switch (text.toLowerCase()) {
    case "tcp":
      return "tcp";
    case "udp":
      return "udp";
    case "sctp":
      return "sctp";
    default:
      return undefined;
  }
}

export function parsePort(text: string): number | undefined {
  if (!/^\d{1,5}$/.test(text)) return undefined;
  const port = Number(text);
  return port <= 65535 ? port : undefined;
}

/** Reads `10.0.0.1:80` and `[fd00::1]:80`. Without brackets the last colon starts the port. */
export function parseIpPort(text: string): IpPort | undefined {
  const colon = text.lastIndexOf(":");
  if (colon < 0) return undefined;
  const ip = parseIp(text.slice(0, colon));
  const port = parsePort(text.slice(colon + 1));
  return ip === undefined || port === undefined ? undefined : { ip, port };
}

export function formatIpPort({ ip, port }: IpPort): string {
  return typeof ip === "number" ? `${formatIp(ip)}:${port}` : `[${formatIp(ip)}]:${port}`;
}

export function sameIpPort(a: IpPort, b: IpPort): boolean {
  return a.ip === b.ip && a.port === b.port;
}
