// The wordings behind these ids are in src/parse/log/. Comments name the details that each fills.

type ProxyMessageId =
  /** name: ipvs, iptables or nftables. */
  | "proxy-running-mode"
  /** name: kube-proxy's or k3s's version. */
  | "component-version"
  /** text: the reason, where one is given. */
  | "proxy-ipvs-unusable"
  | "proxy-exited"
  /** name: the value of `--config`, or of `--proxy-mode`, as the log lists it at start. */
  | "config-file-flag"
  | "proxy-mode-flag"
  /** name: the mode as it was configured, which may be empty. */
  | "proxy-mode-unknown"
  /** name: the Node that it looked for. */
  | "proxy-node-not-found"
  | "proxy-node-ip-loopback"
  /** ip */
  | "proxy-node-found"
  /** name: what failed. text: the error. ip, port: the Service, if it is only one. */
  | "proxy-sync-failed"
  /** name: a known cause of failing syncs, often on a line of its own. */
  | "proxy-sync-error"
  /** Which family a failed sync was for. */
  | "iptables-failed"
  | "ip6tables-failed"
  /** ip, port */
  | "proxy-deleted-virtual-server"
  /** ip, port: of the virtual server that it belonged to. */
  | "proxy-deleted-real-server"
  /** name: the kind of object. */
  | "watch-failed"
  /** name: a field that kubeadm or kube-proxy dropped from its configuration. */
  | "unknown-config-field"
  /** name: NAMESPACE/NAME of a Service whose health-check port counts no endpoint on the node. */
  | "no-local-endpoints"
  /** ip, port */
  | "ipvs-no-destination";

type BalancerMessageId =
  /** ip, port */
  | "kube-vip-created-virtual-server"
  | "kube-vip-virtual-server-missing"
  /** kube-vip started, or took the lead. */
  | "kube-vip-started"
  /** name: BACKEND/SERVER. */
  | "haproxy-server-down"
  /** name: BACKEND/SERVER. text: how many sessions a server that is down has now. */
  | "haproxy-sessions-open"
  /** name: BACKEND/SERVER. text: how many sessions it had when it went down. */
  | "haproxy-sessions-left"
  /** name: BACKEND/SERVER. */
  | "haproxy-server-up"
  /** name: iptables or ip6tables. port: the published one. */
  | "servicelb-forwards";

/** ip or name, and port, where the client prints them. */
type ClientMessageId =
  | "connection-refused"
  /** curl's words for any failure: a refusal, a firewall's rejection or a missing route. */
  | "connection-failed"
  | "no-route-to-host"
  | "network-unreachable"
  | "connection-timed-out"
  /** port: of the pod, on which `kubectl port-forward` finds no listener. */
  | "port-forward-refused"
  | "dns-timed-out";

/** ip or name, and port: what a command that someone ran was aimed at. */
type TestMessageId =
  "ping-answered" | "ping-unanswered" | "request-answered" | "request-unanswered";

type NameMessageId =
  /** ip, port: CoreDNS's upstream. name: the query's type. text: timeout, refused or unreachable. */
  | "dns-upstream-failed"
  /** name: what CoreDNS was asked. text: its answer's code, such as NXDOMAIN. */
  | "dns-query-logged"
  /** name: what was asked. ip: the server, which answered with an error. */
  | "dns-server-failed"
  /** Go's error when an HTTP proxy refuses to open a tunnel. name: the URL, without its scheme. */
  | "tunnel-refused"
  /** text: what a command looked up. name: the full name that answered. ip. */
  | "name-answered"
  /** name: http_proxy, https_proxy or no_proxy. text: the proxy's host and port, or the list. */
  | "proxy-variable"
  /** name: the host, perhaps with its port, of a request that went to an HTTP proxy. Or ip. */
  | "request-proxied"
  /** prefix: a range of the cluster's that kubeadm finds NO_PROXY to leave out. */
  | "range-proxied";

type NetworkMessageId =
  /** device: in. otherDevice: out. ip, port: destination. otherIp, otherPort: source. name: protocol. text: ufw or firewalld. */
  | "firewall-blocked"
  /** ip: destination. otherIp: source. device. */
  | "martian-source"
  /** text: the kernel's count since boot. */
  | "reverse-path-drops"
  /** name: legacy or nft. text: what `iptables-NAME-save | wc -l` or the like printed. */
  | "iptables-rules-counted"
  /** MicroK8s warns of it. */
  | "forward-policy-drop"
  /** A firewall rejected a ping. */
  | "ping-prohibited"
  | "conntrack-table-full"
  /** A line of tcpdump's. ip: destination. otherIp: source. device. */
  | "packet-captured"
  /** A bridge port's hairpin_mode in /sys. */
  | "hairpin-on"
  | "hairpin-off"
  /** ip, port: destination. otherIp, otherPort: source. */
  | "udp-bad-checksum"
  /** text: the MTU. */
  | "packet-too-big"
  | "iptables-legacy-present"
  /** otherIp, otherPort: who answered. ip, port: who was asked. */
  | "reply-from-unexpected-source"
  | "bridge-netfilter-missing"
  | "ip-forward-disabled"
  /** device, ip */
  | "flannel-interface"
  /** ip, and device if it is named. */
  | "calico-address-detected"
  /** ip, and name: the node that has it already. */
  | "calico-address-in-use"
  /** ip: the peers, where one is named. */
  | "calico-bgp-not-established"
  /** ip */
  | "duplicate-address-detected";

type ClusterMessageId =
  /** prefix: flannel's network. otherPrefix: the Node's podCIDR. name: the Node. */
  | "flannel-subnet-mismatch"
  /** name: the Node. */
  | "pod-cidr-not-assigned"
  /** device: the bridge. prefix: the address that it should have. */
  | "cni-bridge-address-differs"
  /** name: the network. text: its file. */
  | "cni-network-selected"
  /** name: the zone. ip: the sender. */
  | "dns-loop"
  /** The network plugin failed to give a new pod its network. */
  | "pod-network-failed"
  | "cluster-dns-missing"
  /** ip, port: where a kubeconfig or `kubectl cluster-info` says that the apiserver is. */
  | "control-plane-address"
  /** name: MASTER, BACKUP or FAULT. */
  | "vrrp-state"
  /** ip */
  | "metallb-address-taken"
  | "no-free-host-ports"
  /** port */
  | "address-in-use"
  /** ip */
  | "metallb-assigned"
  /** name: the node. text: layer2 or bgp. */
  | "metallb-announcing"
  | "metallb-no-eligible-node"
  | "servicelb-active"
  /** ip: a UDP flow that could not be cleared, where one is named. */
  | "conntrack-clear-failed";

type HealthMessageId =
  /** The container runtime has no network plugin to call. */
  | "network-plugin-not-ready"
  /** Cilium's agent does not answer on its socket. */
  | "plugin-agent-silent"
  /** Cilium's agent lists this among its flags as it starts. */
  | "proxy-replaced"
  /** text: what a program logged as it exited. */
  | "fatal-error"
  /** name: host-local, calico, cilium, aws or azure. ip, otherIp: the first and last address. */
  | "no-pod-address"
  /** ip: MetalLB's peer. */
  | "bgp-peer-unreachable"
  | "bgp-peer-reached";

/** name or ip, and port: what the apiserver dialled. text: a `CallFailure`. */
type ControlPlaneMessageId =
  | "webhook-call-failed"
  | "aggregated-call-failed"
  | "kubelet-call-failed"
  /** A client is told so, and not why. */
  | "aggregated-api-unavailable";

/** ip, port: the server. otherIp, otherPort: the client. */
type MeshMessageId =
  /** Envoy has no filter chain for the connection, as for plain text under strict mutual TLS. */
  | "mesh-handshake-refused"
  | "mesh-plain-text-refused"
  /** name: the policy that matched. text: its namespace. */
  | "istio-denied"
  | "linkerd-denied"
  /** The bodies of Envoy's 403 and 503. */
  | "envoy-denial-received"
  | "envoy-upstream-reset";

export type MessageId =
  | ControlPlaneMessageId
  | MeshMessageId
  | HealthMessageId
  | ProxyMessageId
  | BalancerMessageId
  | ClientMessageId
  | TestMessageId
  | NameMessageId
  | NetworkMessageId
  | ClusterMessageId;

/** What someone says of the cluster. The value is in `name`. */
type StatementId =
  | "proxy-mode"
  | "installer"
  | "version"
  | "network-plugin"
  | "no-kube-proxy"
  | "service-mesh"
  /** haproxy, nginx, keepalived, kube-vip, metallb, metallb-layer2 or servicelb. */
  | "balancer"
  /** ip or name, where the sentence gives one. */
  | "host-down"
  | "local-traffic-policy"
  | "node-address-as-service-address";

type ServiceSymptomId =
  | "nodes-not-ready"
  | "after-service-deployed"
  | "node-cannot-reach-node"
  | "reachable-from-elsewhere"
  | "works-in-iptables-mode"
  | "after-mode-change"
  | "mode-not-applied"
  | "proxy-restart-helps"
  | "old-backend-used"
  | "service-fails"
  | "new-services-fail"
  | "no-endpoints"
  | "only-some-nodes"
  | "only-on-pod-node"
  | "fails-on-pod-node"
  | "one-family-fails"
  | "virtual-server-vanishes"
  | "vip-not-balanced"
  | "several-arp-replies"
  | "connections-reset"
  | "clients-hang"
  | "error-repeats";

type NetworkSymptomId =
  | "large-responses-hang"
  | "service-ip-fails-pod-ip-works"
  | "cross-node-fails"
  | "same-node-fails"
  | "own-service-fails"
  | "no-outbound"
  | "ping-works"
  | "both-iptables-backends"
  | "pod-traffic-lost"
  /** ip: flannel's public-ip of a Node whose name was not shown. */
  | "flannel-address"
  | "forwarding-off"
  | "bridge-netfilter-off"
  | "forward-policy-drops"
  | "firewall-off-helps"
  | "offload-off-helps"
  | "minute-long-delay"
  | "intermittent"
  | "under-load"
  | "after-reboot";

type ClusterSymptomId =
  /** Trouble that fits no other claim. */
  | "other-trouble"
  | "dns-fails"
  /** prefix: the pod range that a sentence states. */
  | "pod-range"
  /** prefix: the podCIDR of a Node whose name was not shown. */
  | "node-pod-range"
  /** Something fails, and the sentence names a network policy. */
  | "after-policy"
  /** A policy does not block what it should. */
  | "policy-ignored"
  | "dns-pods-crash"
  | "address-on-two-nodes"
  | "conntrack-full"
  | "conntrack-flush-helps"
  | "pod-source-masqueraded"
  | "vip-silent"
  | "external-ip-pending"
  | "external-ip-flaps"
  | "host-port-fails"
  | "udp-stops-after-restart"
  | "unexpected-pod-addresses";

/** What the machines are like. */
type SettingId =
  /** Guests of VirtualBox, whose first interface has the same address on each. */
  | "nat-guests"
  | "several-interfaces"
  | "cloud-machines"
  | "vmware-guests"
  | "musl-images"
  /** A pod is said to use its node's network. */
  | "host-network"
  /** A distribution that installs and starts firewalld. */
  | "firewalld-by-default"
  | "firewall-on"
  | "firewall-off"
  /** ip: of a node, a router or another machine on their network. */
  | "machine-address";

type EverydaySymptomId =
  | "no-route"
  | "service-refuses"
  | "fails-from-outside"
  | "cluster-dns-fails"
  | "outside-dns-fails"
  | "pods-not-starting"
  | "plugin-pods-crash"
  | "proxy-pods-crash"
  | "sidecar-fails"
  /** An Ingress or a Gateway answers 502, 503 or 404. */
  | "gateway-error"
  | "gateway-unavailable"
  | "gateway-not-found"
  /** Something answers 404, and the sentence does not say what. */
  | "not-found"
  | "forward-accept-tried"
  | "dns-policy-helps";

/** What someone says works. */
type WorkingId =
  | "loopback-works"
  | "service-works"
  | "same-node-service-works"
  | "pod-address-works"
  | "cross-node-works"
  | "outbound-works"
  | "cluster-dns-works"
  | "outside-dns-works";

export type ClaimId =
  | StatementId
  | SettingId
  | EverydaySymptomId
  | WorkingId
  | ServiceSymptomId
  | NetworkSymptomId
  | ClusterSymptomId;

/** A client's own words for a connection that it could not make. */
export const CONNECTION_ERRORS = [
  "connection-refused",
  "connection-failed",
  "connection-timed-out",
  "no-route-to-host",
  "network-unreachable",
] as const satisfies readonly MessageId[];
