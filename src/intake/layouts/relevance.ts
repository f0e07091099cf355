/** The components whose logs can tell of Service networking. */
const NETWORKING =
  /kube-?proxy|kube-vip|kube-router|kubelite|kubelet|haproxy|keepalived|nginx-proxy|flannel|canal|calico|cilium|weave|metallb|speaker|coredns|kube-dns|node-?local|svclb|klipper|aws-node|k3s|rke2|dmesg|kern(?:el|\.log)|syslog|(?:^|\/)messages|journal/i;

const LOG_PATH =
  /\.log(?:\.\d+)?$|(?:^|\/)(?:logs?|podlogs|journald|var_log|all-logs)\/|\/logs\.txt$/;
/** Where collectors copy the machine's own files, and their own bookkeeping. */
const BULK =
  /(?:^|\/)(?:etc|proc|sys|var|usr|lib|run|boot|dev|opt|sos_\w+|cluster-resources|host-collectors|cluster-scoped-resources|namespaces|systeminfo|inspection-report|cilium-(?:bugtool|sysdump)[\w.-]*|__MACOSX)\//;
const NEVER = /(?:^|\/)(?:\._|\.DS_Store$|__MACOSX\/)|secrets?(?:[./_]|$)|\.(?:key|pem|crt)$/i;

export function isPodWorthReading(name: string): boolean {
  return NETWORKING.test(name);
}

/**
 * How much a file that no layout lists is worth:
 * - `wanted`: a log of a networking component;
 * - `if-known`: among a collector's bulk, so read only if a format claims its path;
 * - `unknown`: its content decides.
 */
export function relevanceOf(path: string): "never" | "wanted" | "if-known" | "unknown" {
  if (NEVER.test(path)) return "never";
  const ownPart = path
    .split("/")
    .slice(-4)
    .filter((part) => !/^(?:k3s|rke2)$|^cilium-(?:sysdump|bugtool)/.test(part));
  if (LOG_PATH.test(path) && NETWORKING.test(ownPart.join("/"))) return "wanted";
  return BULK.test(path) ? "if-known" : "unknown";
}

export function isLogPath(path: string): boolean {
  return LOG_PATH.test(path);
}
