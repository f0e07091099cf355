import { parsePort } from "./port.ts";

/** The names that tools print without `-n`, from /etc/services on Debian and Red Hat. */
const PORTS: Record<number, string[]> = {
  20: ["ftp-data"],
  21: ["ftp"],
  22: ["ssh"],
  23: ["telnet"],
  25: ["smtp"],
  53: ["domain"],
  67: ["bootps"],
  68: ["bootpc"],
  69: ["tftp"],
  80: ["http", "www"],
  110: ["pop3"],
  111: ["sunrpc", "rpcbind"],
  123: ["ntp"],
  137: ["netbios-ns"],
  138: ["netbios-dgm"],
  139: ["netbios-ssn"],
  143: ["imap", "imap2"],
  161: ["snmp"],
  179: ["bgp"],
  389: ["ldap"],
  443: ["https"],
  445: ["microsoft-ds"],
  514: ["syslog", "shell"],
  546: ["dhcpv6-client"],
  547: ["dhcpv6-server"],
  587: ["submission"],
  631: ["ipp"],
  636: ["ldaps"],
  993: ["imaps"],
  995: ["pop3s"],
  1883: ["mqtt"],
  2049: ["nfs"],
  2379: ["etcd-client"],
  2380: ["etcd-server"],
  3000: ["hbci"],
  3306: ["mysql"],
  4789: ["vxlan"],
  5000: ["commplex-main"],
  5353: ["mdns"],
  5432: ["postgresql", "postgres"],
  5473: ["apsolab-tags"],
  5672: ["amqp"],
  6379: ["redis"],
  6443: ["sun-sr-https"],
  8000: ["irdmi"],
  8080: ["http-alt", "webcache"],
  8081: ["tproxy"],
  8443: ["pcsync-https"],
  8472: ["otv"],
  9000: ["cslistener"],
  9090: ["websm", "zeus-admin"],
  9100: ["jetdirect"],
  9200: ["wap-wsp"],
  11211: ["memcache"],
};

const PORT_BY_NAME = new Map(
  Object.entries(PORTS).flatMap(([port, names]) => names.map((name) => [name, Number(port)])),
);

/** A port given by number or by service name. */
export function parseNamedPort(text: string): number | undefined {
  return parsePort(text) ?? PORT_BY_NAME.get(text);
}

const PROTOCOL_NUMBERS = new Map([
  ["icmp", 1],
  ["igmp", 2],
  ["ipencap", 4],
  ["ipip", 4],
  ["ipv4", 4],
  ["tcp", 6],
  ["udp", 17],
  ["dccp", 33],
  ["ipv6", 41],
  ["gre", 47],
  ["esp", 50],
  ["ah", 51],
  ["icmpv6", 58],
  ["ipv6-icmp", 58],
  ["ospf", 89],
  ["vrrp", 112],
  ["sctp", 132],
  ["udplite", 136],
]);

/** The IP protocol number, given by number or by name. */
export function parseProtocolNumber(text: string): number | undefined {
  if (/^\d{1,3}$/.test(text)) return Number(text) <= 255 ? Number(text) : undefined;
  return PROTOCOL_NUMBERS.get(text.toLowerCase());
}
