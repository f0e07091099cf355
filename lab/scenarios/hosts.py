"""Faults in the hosts around kube-proxy: firewalls, sysctls, routes and the overlay."""

from ipaddress import ip_network

from cluster import Cluster
from control_plane import wait_for
from network import SWITCH
from objects import Json, Port
from plan import Node, subnet
from scenarios import Expect, cut_off, daemons, finding, scenario

VXLAN = ("vxlan",)
# Seed 1 takes the first mode, so these orders spread the modes over the scenarios.
IPTABLES_FIRST, NFTABLES_FIRST = ("iptables", "nftables", "ipvs"), ("nftables", "ipvs", "iptables")


def if_strict(c: Cluster) -> list[str]:
    """With strict filtering, a wrong route also fails the reverse-path check of what arrives."""
    return ["rp-filter-drop"] if c.plan.rp_filter == 1 else []


def docker(c: Cluster, node: Node, subnet: str, address: str, program: str, policy: str) -> None:
    """Docker's bridge, and the outline of its rules."""
    c.vm.ip(node.name, "link add docker0 up type bridge", f"addr add {address}/{subnet.split('/')[1]} brd + dev docker0")
    c.network.rules(node, "nat", [":DOCKER -", f"-A POSTROUTING -s {subnet} ! -o docker0 -j MASQUERADE"], program)
    rules = [f":FORWARD {policy}", ":DOCKER -", ":DOCKER-USER -", "-I FORWARD -j DOCKER-USER", "-A DOCKER-USER -j RETURN",
             "-A FORWARD -o docker0 -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT",
             "-A FORWARD -o docker0 -j DOCKER", "-A FORWARD -i docker0 -j ACCEPT"]  # fmt: skip
    c.network.rules(node, "filter", rules, program)


@scenario(modes=IPTABLES_FIRST)
def forward_dropped(c: Cluster) -> Expect:
    node = c.nodes[-1]
    c.network.rules(
        node, "filter", ['-D FORWARD -m comment --comment "flanneld forward" -j FLANNEL-FWD', "-F FLANNEL-FWD", "-X FLANNEL-FWD"]
    )
    docker(c, node, "172.17.0.0/16", "172.17.0.1", "iptables", "DROP")
    c.start_proxies()
    return Expect(
        f"Docker set the FORWARD policy to DROP on {node.name}, and nothing there accepts pod traffic.",
        seen=lambda e: cut_off(c, e, c.nodes[0], node),
        must=[finding("forward-dropped", node=node)],
        must_not=["ip-forward-off", "cidr-overlap"],
        repair=lambda: c.network.rules(node, "filter", ["-P FORWARD ACCEPT"]),
    )


@scenario()
def forward_rejected(c: Cluster) -> Expect:
    node = c.nodes[-1]
    c.network.rules(node, "filter", ["-I FORWARD -j REJECT --reject-with icmp-host-prohibited"])
    c.start_proxies()
    return Expect(
        f"The distribution's catch-all REJECT stands before flannel's rules in the FORWARD chain of {node.name}.",
        seen=lambda e: cut_off(c, e, c.nodes[0], node),
        must=[finding("forward-dropped", node=node)],
        must_not=["ip-forward-off", "pod-route-missing"],
    )


@scenario(modes=("iptables", "nftables"), overlays=VXLAN)
def cluster_port_blocked(c: Cluster) -> Expect:
    node, devices, ports = c.nodes[-1], ["lo", "cni0", "flannel.1"], ["22", "2379:2380", "6443", "10250", "10256", "30000:32767"]
    if c.plan.mode == "nftables":
        c.vm.run(
            node.name,
            "nft -f -",
            f"""table inet host {{
            chain input {{
                type filter hook input priority 10; policy drop;
                ct state established,related accept
                iifname {{ {", ".join(devices)} }} accept
                meta l4proto {{ icmp, ipv6-icmp }} accept
                tcp dport {{ {", ".join(ports).replace(":", "-")} }} accept
            }}
        }}\n""",
        )
    else:
        allowed = ["-m conntrack --ctstate RELATED,ESTABLISHED", "-p icmp", *(f"-i {device}" for device in devices)]
        allowed.append(f"-p tcp -m multiport --dports {','.join(ports)}")
        c.network.rules(node, "filter", [":INPUT DROP", *(f"-A INPUT {match} -j ACCEPT" for match in allowed)])
    c.start_proxies()
    return Expect(
        f"The firewall of {node.name} opens the cluster's TCP ports but not UDP 8472, so no VXLAN packet gets in.",
        seen=lambda e: cut_off(c, e, c.nodes[0], node) and e.works("node:", f"{node.ip}:10250"),
        must=[finding("cluster-port-blocked", 8472, node=node)],
        must_not=["forward-dropped", "pod-route-missing"],
    )


@scenario()
def ip_forward_off(c: Cluster) -> Expect:
    node = c.nodes[-1]
    c.start_proxies()
    c.vm.sysctl(node.name, {"net/ipv4/ip_forward": 0})
    return Expect(
        f"A reload of sysctl settings switched net.ipv4.ip_forward off on {node.name}.",
        seen=lambda e: cut_off(c, e, c.nodes[0], node),
        must=[finding("ip-forward-off", node=node)],
        must_not=["forward-dropped"],
    )


@scenario(modes=("iptables", "ipvs"))
def bridge_netfilter_off(c: Cluster) -> Expect:
    node = c.nodes[-1]
    app = c.add_app([node])
    c.start_proxies()
    c.vm.sysctl(node.name, {"net/bridge/bridge-nf-call-iptables": 0, "net/bridge/bridge-nf-call-ip6tables": 0})
    return Expect(
        f"bridge-nf-call-iptables is 0 on {node.name}. When one of its pods calls a Service and lands on a neighbour, "
        "the reply crosses the bridge untranslated and the connection fails.",
        seen=lambda e: (
            e.fails(f"pod:{c.web.pods[-1].key}", f"{app.spec['clusterIP']}:80") and e.works("node:", f"{app.spec['clusterIP']}:80")
        ),
        must=[finding("bridge-netfilter-off", node=node)],
        must_not=["forward-dropped"],
    )


@scenario(modes=("iptables", "ipvs"))
def iptables_backend_split(c: Cluster) -> Expect:
    node = c.nodes[-1]
    docker(c, node, "172.17.0.0/16", "172.17.0.1", "iptables-legacy", "DROP")
    c.start_proxies()
    return Expect(
        f"On {node.name}, Docker writes to iptables-legacy while kube-proxy and flannel write to iptables-nft. "
        "A packet must pass both, and the legacy FORWARD policy drops what flannel accepted.",
        seen=lambda e: cut_off(c, e, c.nodes[0], node),
        must=[finding("iptables-backend-split", node=node)],
        may=["forward-dropped"],
        by_hand=lambda _: c.vm.run(node.name, "iptables-legacy-restore", "*filter\nCOMMIT\n*nat\nCOMMIT\n"),
    )


@scenario()
def cidr_overlap_docker(c: Cluster) -> Expect:
    node, victim = c.nodes[-1], c.nodes[0]
    half = ip_network(f"{victim.pod_ranges[0][0]}/25")
    docker(c, node, str(half), str(half[126]), "iptables", "ACCEPT")
    c.start_proxies()
    return Expect(
        f"Docker's bridge on {node.name} uses {half}, inside the pod range of {victim.name}, and its route is the more specific.",
        seen=lambda e: cut_off(c, e, node, victim),
        must=[finding("cidr-overlap", half, node=node)],
        may=["pod-route-missing", *if_strict(c)],
        by_hand=lambda _: c.vm.ip(node.name, "addr flush dev docker0", "addr add 198.18.0.1/24 dev docker0"),
    )


@scenario(modes=NFTABLES_FIRST)
def cidr_overlap_vpn(c: Cluster) -> Expect:
    node, wide = c.nodes[-1], c.plan.pod_ranges[0].supernet()
    c.start_proxies()
    c.vm.ip(node.name, "link add tun0 mtu 1400 up type dummy", "addr add 198.18.0.6/32 dev tun0",
            f"route add {wide} dev tun0 table 52", "rule add priority 5270 lookup 52")  # fmt: skip
    return Expect(
        f"A VPN on {node.name} routes {wide}, which holds the pod range, from a table that is consulted before the main one.",
        seen=lambda e: cut_off(c, e, c.nodes[0], node),
        must=[finding("cidr-overlap", wide, node=node)],
        may=["pod-route-missing", *if_strict(c)],
    )


@scenario(modes=IPTABLES_FIRST, sizes=(3, 3, 4))
def pod_route_missing(c: Cluster) -> Expect:
    node, other = c.nodes[-1], c.nodes[0]
    c.vm.ip(node.name, f"route delete {other.pod_ranges[0]}")
    c.start_proxies()
    return Expect(
        f"{node.name} has no route to the pods of {other.name}, so their traffic leaves by the default route.",
        seen=lambda e: cut_off(c, e, node, other),
        must=[finding("pod-route-missing", other.pod_ranges[0], node=node)],
        may=if_strict(c),
    )


@scenario(modes=("iptables", "ipvs"), control_planes=2, sizes=(2, 3))
def duplicate_address(c: Cluster) -> Expect:
    for node in c.api.masters:
        c.network.rules(node, "filter", ["-A INPUT -p vrrp -j DROP"])
        daemons.start_keepalived(c, node)
    c.extra_targets.append((c.plan.vip, 6443))
    c.start_proxies()
    wait_for("both claims", lambda: all(daemons.holds_vip(c, node) for node in c.api.masters))
    return Expect(
        "The firewalls drop VRRP, so each keepalived believes that it is alone, and the VIP is up on two nodes.",
        seen=lambda e: all(f" {c.plan.vip}/" in e.file(node, "ip-addr.txt") for node in c.api.masters),
        must=[finding("duplicate-address", c.plan.vip)],
        may=["cluster-port-blocked"],
        must_not=["ipvs-node-ip-captured", "ipvs-foreign-service-removed"],
    )


@scenario(modes=IPTABLES_FIRST, overlays=VXLAN, sizes=(2, 3))
def mtu_mismatch(c: Cluster) -> Expect:
    mtu = c.plan.rng.choice([1400, 1420, 1450, 1460])
    for node in c.nodes:
        c.vm.ip(node.name, f"link set {c.plan.nic} mtu {mtu}")
    c.start_proxies()

    def recreate_pods(_: Json) -> None:
        for pod in c.pods:
            c.vm.ip(pod.node.name, f"link set {pod.veth} mtu {mtu - 50}")
            c.vm.ip(pod.netns, f"link set eth0 mtu {mtu - 50}")

    return Expect(
        f"The nodes' cards carry {mtu} bytes, but the overlay and the pods still use {c.network.mtu}, which needs 1500. "
        "The probes are small, and pass.",
        seen=lambda e: all(f"mtu {mtu}" in e.file(node, "ip-addr.txt") for node in c.nodes),
        must=[finding("mtu-mismatch")],
        by_hand=recreate_pods,
    )


@scenario(modes=IPTABLES_FIRST, overlays=VXLAN, sizes=(2, 3))
def overlay_wrong_interface(c: Cluster) -> Expect:
    nic, address = c.plan.second_nic, "10.0.2.15"
    for node in c.nodes:
        c.vm.ip(
            SWITCH, f"link add nat{node.index} up type veth peer name {nic} netns {node.name}", f"addr add 10.0.2.2/24 dev nat{node.index}"
        )
        c.vm.ip(node.name, f"link set {nic} up", f"addr add {address}/24 brd + dev {nic}",
                f"route replace default via 10.0.2.2 dev {nic}", "link delete flannel.1")  # fmt: skip
        c.network.overlay(node, nic, {peer.name: [address] for peer in c.nodes})
        c.api.request("PATCH", f"nodes/{node.name}", {"metadata": {"annotations": {"flannel.alpha.coreos.com/public-ip": address}}})
    c.start_proxies()

    return Expect(
        f"Each virtual machine has a NAT card, {nic}, with the same address and the default route. flannel chose it for VXLAN.",
        seen=lambda e: cut_off(c, e, c.nodes[0], c.nodes[-1]),
        must=[finding("overlay-wrong-interface", address)],
        may=["duplicate-address", "pod-route-missing"],
    )


@scenario(modes=("iptables", "ipvs"), overlays=("host-gw",), sizes=(2,))
def rp_filter_drop(c: Cluster) -> Expect:
    (first, second), nic = c.nodes, c.plan.second_nic
    c.vm.ip(first.name, f"link add {nic} type veth peer name {nic} netns {second.name}")
    for node in c.nodes:
        c.vm.ip(node.name, f"link set {nic} up", f"addr add 198.51.100.{node.index + 1}/24 brd + dev {nic}")
        strict = int(node is first)
        c.vm.sysctl(node.name, {f"net/ipv4/conf/{device}/rp_filter": strict for device in ("all", "default", c.plan.nic, nic)})
    c.vm.ip(second.name, f"route replace {first.pod_ranges[0]} via 198.51.100.1 dev {nic}")
    c.start_proxies()
    return Expect(
        f"{second.name} sends pod traffic over {nic} and {first.name} answers over {c.plan.nic}. "
        f"Strict reverse-path filtering on {first.name} drops what arrives.",
        seen=lambda e: cut_off(c, e, second, first),
        must=[finding("rp-filter-drop", node=first)],
        may=["overlay-wrong-interface"],
    )


@scenario(modes=NFTABLES_FIRST, sizes=(2, 3))
def cni_bridge_stale(c: Cluster) -> Expect:
    node, old = c.nodes[-1], subnet(c.plan.pod_ranges[0], c.plan.rng.randrange(5, 12))
    c.vm.ip(node.name, f"addr delete {node.pod_ranges[0][1]}/24 dev cni0", f"addr add {old[1]}/24 brd + dev cni0")
    c.start_proxies()

    def bring_pods_back(step: Json) -> None:
        """The pods stay during the drain. Afterwards the bridge is made again, as it is for the first new pod."""
        if " uncordon " in step["command"]:
            ports = (f"link set {pod.veth} {setting}" for pod in c.pods if pod.node is node
                     for setting in ("master cni0", "type bridge_slave hairpin on"))  # fmt: skip
            c.vm.ip(node.name, f"link add cni0 mtu {c.network.mtu} up type bridge", f"addr add {node.pod_ranges[0][1]}/24 brd + dev cni0", *ports)
            for pod in (pod for pod in c.pods if pod.node is node):
                c.vm.run(pod.netns, "ip neigh flush dev eth0")

    return Expect(
        f"cni0 on {node.name} has an address from {old}, while the node's podCIDR is {node.pod_ranges[0]}.",
        seen=lambda e: cut_off(c, e, c.nodes[0], node),
        must=[finding("cni-bridge-stale", old[1], node=node)],
        may=["pod-route-missing", *if_strict(c)],
        by_hand=bring_pods_back,
    )


@scenario(sizes=(2, 3))
def hostport_stale_rule(c: Cluster) -> Expect:
    node, port = c.nodes[-1], c.plan.rng.choice([80, 443, 8080, 9100])
    app = c.add_app([node], [Port("http", 80, 8080, host_port=port)])
    old = app.pods[0]
    c.replace_pod(app, old, node)
    c.extra_targets.append((node.ip, port))
    c.start_proxies()
    return Expect(
        f"A pod with hostPort {port} was replaced without its portmap rules being removed. The old rule comes first and points at nothing.",
        seen=lambda e: e.fails(to=f"{node.ip}:{port}") and e.works(to=f"{app.spec['clusterIP']}:80"),
        must=[finding("hostport-stale-rule", old.ips[0], node=node)],
        may=["hostport-conflict"],
        must_not=["proxy-stale-backends"],
    )
