"""Calico's layout: BGP, IPIP and policies."""

import json
from functools import partial

import objects
from cluster import HTTP, App, Cluster
from control_plane import wait_for
from layouts.calico import POOL, Calico
from layouts.felix import Felix
from network import SWITCH, each
from objects import Json, Pod
from plan import LATEST, Node
from scenarios import Evidence, Expect, cut_off, finding, outside, scenario, sound

calico = partial(scenario, overlays=("ipip",), modes=("iptables", "ipvs"), versions=(LATEST, "1.29.4"), sizes=(2,))
IPVS_FIRST = ("ipvs", "iptables")
DNS_PODS = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "kube-system"}},
            "podSelector": {"matchLabels": {"k8s-app": "kube-dns"}}}  # fmt: skip


def layout(c: Cluster) -> Calico:
    assert isinstance(c.network, Calico)
    return c.network


def start(c: Cluster, policies: list[Json] | None = None, nat_outgoing: bool = True,
          apart: tuple[Node, Node] | None = None, unrouted: tuple[Node, Node] | None = None) -> None:  # fmt: skip
    """Start BIRD, kube-proxy and Felix. Nodes `apart` get no session; the first of `unrouted` refuses the second's block."""
    network = layout(c)
    for node in c.nodes:
        network.start_bird(node, str(network.blocks[unrouted[1].name]) if unrouted and node is unrouted[0] else "")
    for body in policies or []:
        c.api.create(f"/apis/networking.k8s.io/v1/namespaces/{c.plan.namespace}/networkpolicies", body)
    c.start_proxies()
    each(lambda node: Felix(network, node, c.pods, policies or []).write(nat_outgoing), c.nodes)
    for node in c.nodes:
        sessions = len(c.nodes) - 1 - (node in (apart or ()))
        wait_for(f"the sessions of {node.name}", lambda: network.established(node) == sessions, c.patience, pause=1)
        if not sessions:  # One established session is enough for the readiness probe.
            agent, container = c.agents[node.name], objects.container(network.agent.name, network.agent.image, {})
            c.api.request("PATCH", f"{agent.path}/status", objects.pod_status(agent, container, ready=False))


def apply_policy(c: Cluster, step: Json) -> None:
    """The apiserver takes the fix's manifest as it is printed, and Felix's chains follow from what it then lists."""
    c.api.kubectl("apply -f -", step["snippet"])
    policies = json.loads(c.api.kubectl("get networkpolicies -A -o json"))["items"]
    each(lambda node: Felix(layout(c), node, c.pods, policies).write_policies(), c.nodes)


def add_client(c: Cluster) -> tuple[Pod, App]:
    """An application on every node, and a pod that is configured to call it."""
    server = c.add_app(c.nodes)
    env = {f"{server.name.upper()}_URL": f"http://{server.name}.{server.namespace}.svc.cluster.local:80"}
    (client,) = c.add_pods(c.plan.namespace, c.plan.app_names.pop(), c.nodes[:1], HTTP, env=env)
    c.extra_origins.append(client)
    return client, server


def policy(name: str, pod: Pod, direction: str, rules: list[Json]) -> Json:
    spec = {"podSelector": {"matchLabels": pod.labels}, "policyTypes": [direction.title()], direction: rules}
    return {"metadata": {"name": name, "namespace": pod.namespace}, "spec": spec}


def ingress_policy(client: Pod, server: App, port: int) -> Json:
    rule = {"from": [{"podSelector": {"matchLabels": client.labels}}], "ports": [{"protocol": "TCP", "port": port}]}
    return policy(f"{server.name}-ingress", server.pods[0], "ingress", [rule])


def egress_policy(client: Pod, server: App, dns_protocols: list[str]) -> Json:
    rules = [{"to": [{"podSelector": {"matchLabels": server.pods[0].labels}}], "ports": [{"protocol": "TCP", "port": 8080}]},
             {"to": [DNS_PODS], "ports": [{"protocol": protocol, "port": 53} for protocol in dns_protocols]}]  # fmt: skip
    return policy(f"{client.labels['app']}-egress", client, "egress", rules)


def dns_outcomes(c: Cluster, e: Evidence, pod: Pod) -> dict[str, str]:
    return {p["proto"]: p["outcome"] for p in e.probes if (p["from"], p["to"]) == (f"pod:{pod.key}", f"{c.dns.spec['clusterIP']}:53")}


@calico()
def calico_healthy(c: Cluster) -> Expect:
    client, server = add_client(c)
    start(c, [ingress_policy(client, server, 8080), egress_policy(client, server, ["UDP", "TCP"])])
    address, pings = f"{server.spec['clusterIP']}:80", outside.ping(c, c.web.pods[-1])

    def seen(e: Evidence) -> bool:
        others = Evidence(e.files, [probe for probe in e.probes if probe["from"] != f"pod:{client.key}"])
        allowed = e.works(f"pod:{client.key}", address) and set(dns_outcomes(c, e, client).values()) == {"delivered"}
        return sound(c, others) and allowed and e.fails(f"pod:{c.web.pods[0].key}", address) and all(pings)

    return Expect(f"Nothing is wrong. Policies let only {client.key} call {server.key}, and let it call nothing else but DNS.", seen)


@calico(sizes=(3,))
def calico_bgp_port_blocked(c: Cluster) -> Expect:
    _, node, peer = c.nodes
    c.network.rules(node, "filter", ["-A INPUT -p tcp --dport 179 -j REJECT --reject-with icmp-host-prohibited"])
    start(c, apart=(node, peer))
    return Expect(
        f"The firewall of {node.name} rejects TCP 179. The session that it opens itself is up, but {peer.name} cannot open theirs, "
        "so neither has a route to the other's pods. Every calico-node pod is ready.",
        seen=lambda e: cut_off(c, e, peer, node) and not cut_off(c, e, c.nodes[0], node),
        must=[finding("cluster-port-blocked", 179, node=node)],
        may=["bgp-session-down", "pod-route-missing"],
        must_not=["forward-dropped"],
    )


@calico(modes=IPVS_FIRST)
def calico_bgp_filtered(c: Cluster) -> Expect:
    first, second = c.nodes
    c.vm.sysctl(SWITCH, {"net/bridge/bridge-nf-call-iptables": 1})
    c.vm.run(SWITCH, "iptables -A FORWARD -p tcp --dport 179 -j DROP")
    start(c, apart=(first, second))
    return Expect(
        "The network between the nodes drops TCP 179, as a security group would. No session comes up, and no route is learnt.",
        seen=lambda e: cut_off(c, e, first, second) and e.works("node:", f"{second.ip}:10250"),
        must=[finding("bgp-session-down")],
        may=["pod-route-missing", "cni-not-ready"],
        must_not=["cluster-port-blocked", "forward-dropped"],
    )


@calico()
def calico_ipip_blocked(c: Cluster) -> Expect:
    node = c.nodes[-1]
    c.vm.run(
        node.name,
        "nft -f -",
        """table inet host {
        chain input {
            type filter hook input priority 10; policy drop;
            ct state established,related meta l4proto { tcp, udp } accept
            iifname { "lo", "tunl0" } accept
            iifname "cali*" accept
            meta l4proto { icmp, ipv6-icmp } accept
            tcp dport { 22, 179, 2379-2380, 6443, 10250, 10256, 30000-32767 } accept
        }
    }\n""",
    )
    start(c)
    return Expect(
        f"The firewall of {node.name} opens the cluster's TCP ports but not IP protocol 4. BGP is up, and no IPIP packet gets in.",
        seen=lambda e: cut_off(c, e, c.nodes[0], node) and e.works("node:", f"{node.ip}:10250"),
        must=[finding("cluster-port-blocked", node=node)],
        must_not=["bgp-session-down", "forward-dropped", "pod-route-missing"],
    )


@calico(modes=IPVS_FIRST)
def calico_route_missing(c: Cluster) -> Expect:
    other, node = c.nodes
    block = layout(c).blocks[other.name]
    start(c, unrouted=(node, other))

    def restart_calico(_: Json) -> None:
        """A new calico-node pod writes BIRD's configuration anew."""
        layout(c).start_bird(node)
        for name, wanted in ((node.name, block), (other.name, layout(c).blocks[node.name])):
            wait_for(f"the routes of {name}", lambda: "tunl0" in c.vm.run(name, f"ip route show {wanted}"), c.patience, pause=1)

    return Expect(
        f"The BGP session is up, but a filter on {node.name} keeps {block}, the block of {other.name}, out of its routes.",
        seen=lambda e: cut_off(c, e, node, other),
        must=[finding("pod-route-missing", block, node=node)],
        must_not=["bgp-session-down"],
        by_hand=restart_calico,
    )


@calico()
def calico_forward_rejected(c: Cluster) -> Expect:
    node = c.nodes[-1]
    c.network.rules(node, "filter", ["-A FORWARD -j REJECT --reject-with icmp-host-prohibited"])
    start(c)
    return Expect(
        f"On {node.name}, the distribution's catch-all REJECT stands between Calico's chains and the ACCEPT that it appends to FORWARD.",
        seen=lambda e: cut_off(c, e, c.nodes[0], node),
        must=[finding("forward-dropped", node=node)],
        must_not=["policy-blocks-traffic", "bgp-session-down"],
    )


@calico(modes=IPVS_FIRST)
def calico_policy_service_port(c: Cluster) -> Expect:
    client, server = add_client(c)
    start(c, [body := ingress_policy(client, server, 80)])
    return Expect(
        f"The policy of {server.key} admits its client on the Service's port, 80. Policies see the pod's port, 8080.",
        seen=lambda e: e.fails(f"pod:{client.key}", f"{server.spec['clusterIP']}:80") and sound(c, e),
        must=[finding("policy-blocks-traffic", body["metadata"]["name"])],
        must_not=["forward-dropped", "policy-not-enforced"],
        by_hand=partial(apply_policy, c),
    )


@calico()
def calico_policy_dns(c: Cluster) -> Expect:
    client, server = add_client(c)
    start(c, [body := egress_policy(client, server, ["TCP"])])
    return Expect(
        f"The egress policy of {client.key} allows DNS over TCP only.",
        seen=lambda e: dns_outcomes(c, e, client) == {"tcp": "delivered", "udp": "dropped"},
        must=[finding("policy-blocks-traffic", body["metadata"]["name"])],
        must_not=["forward-dropped", "policy-not-enforced"],
        by_hand=partial(apply_policy, c),
    )


@calico()
def calico_nat_outgoing_off(c: Cluster) -> Expect:
    c.api.request("PATCH", POOL, {"spec": {"natOutgoing": False}})
    start(c, nat_outgoing=False)
    pings = outside.ping(c, c.web.pods[-1])
    return Expect(
        "The pool has natOutgoing off, and nothing beyond the nodes has a route to it. Pods reach each other, but not the outside.",
        seen=lambda e: pings == (False, True) and not cut_off(c, e, c.nodes[0], c.nodes[-1]),
        must=[finding("egress-not-masqueraded")],
        may=["rp-filter-drop"] if c.plan.rp_filter == 1 else [],  # A pod's packet to another node comes by the card, not the tunnel.
        must_not=["forward-dropped", "pod-route-missing"],
    )
