"""The AWS VPC plugin's layout: pods on two cards, and no routes between the nodes."""

from functools import partial

from cluster import App, Cluster
from layouts.aws import SECOND_TABLE, Aws
from network import each
from objects import Json
from plan import LATEST
from scenarios import Expect, cut_off, finding, outside, scenario, sound
from scenarios.hosts import docker

aws = partial(scenario, overlays=("vpc",), modes=("iptables", "nftables"), versions=(LATEST, "1.29.4"), sizes=(2,))
NFTABLES_FIRST = ("nftables", "iptables")


def start(c: Cluster, snat: bool = True, rules_last: bool = False) -> App:
    """Start kube-proxy and write the plugin's rules. Returns an application whose one pod is on the last node's second card."""
    network = c.network
    assert isinstance(network, Aws)
    app = c.add_app(c.nodes[-1:], type="NodePort", externalTrafficPolicy="Cluster")
    assert app.pods[0].ips[0] in network.on_second_card
    c.extra_origins += app.pods
    # Either way kube-proxy has to come first: iptables goes by a rule's position, and nftables runs the newer chain first.
    steps = [c.start_proxies, lambda: each(lambda node: network.write_rules(node, snat), c.nodes)]
    for step in reversed(steps) if c.plan.mode == "nftables" and not rules_last else steps:
        step()
    return app


@aws()
def aws_healthy(c: Cluster) -> Expect:
    app = start(c)
    pings, port = outside.ping(c, app.pods[0]), app.spec["ports"][0]["nodePort"]
    return Expect(
        "Nothing is wrong. Each node has pods on both of its cards.",
        seen=lambda e: sound(c, e) and all(pings) and all(e.works("external:", f"{node.ip}:{port}") for node in c.nodes),
    )


@aws()
def aws_card_routes_missing(c: Cluster) -> Expect:
    node, (pod,) = c.nodes[-1], start(c).pods
    c.vm.ip(node.name, f"route flush table {SECOND_TABLE}")
    return Expect(
        f"Table {SECOND_TABLE} of {node.name} is empty, as after its second card went down and up. "
        "That card's pods now send by the first one, which the network does not allow.",
        seen=lambda e: e.fails(f"pod:{pod.key}", f"{c.nodes[0].ip}:10250") and e.works(f"pod:{c.web.pods[-1].key}", f"{c.nodes[0].ip}:10250"),
        must=[finding("pod-route-missing", node=node)],
        may=["rp-filter-drop"],
        must_not=["forward-dropped"],
    )


@aws()
def aws_rp_filter_strict(c: Cluster) -> Expect:
    node, app = c.nodes[-1], start(c)
    c.vm.sysctl(node.name, {f"net/ipv4/conf/{c.plan.nic}/rp_filter": 1})
    return Expect(
        f"A reload of sysctl settings made reverse-path filtering strict on {c.plan.nic} of {node.name}. "
        "A node port's packets come in by that card, while the way back from a pod of the second card is by the second.",
        seen=lambda e: e.fails("external:", f"{node.ip}:{app.spec['ports'][0]['nodePort']}") and e.works("external:", f"{app.pods[0].ips[0]}:"),
        must=[finding("rp-filter-drop", node=node)],
        must_not=["pod-route-missing", "forward-dropped"],
    )


@aws(modes=NFTABLES_FIRST)
def aws_ip_forward_off(c: Cluster) -> Expect:
    node = c.nodes[-1]
    start(c)
    c.vm.sysctl(node.name, {"net/ipv4/ip_forward": 0})
    return Expect(
        f"A reload of sysctl settings switched net.ipv4.ip_forward off on {node.name}.",
        seen=lambda e: cut_off(c, e, c.nodes[0], node),
        must=[finding("ip-forward-off", node=node)],
        must_not=["forward-dropped", "pod-route-missing"],
    )


@aws()
def aws_forward_dropped(c: Cluster) -> Expect:
    node = c.nodes[-1]
    docker(c, node, "172.17.0.0/16", "172.17.0.1", "iptables", "DROP")
    start(c)
    return Expect(
        f"Docker set the FORWARD policy to DROP on {node.name}, and the plugin writes no rule that accepts pod traffic.",
        seen=lambda e: cut_off(c, e, c.nodes[0], node),
        must=[finding("forward-dropped", node=node)],
        must_not=["ip-forward-off", "pod-route-missing"],
    )


@aws(modes=NFTABLES_FIRST)
def aws_snat_missing(c: Cluster) -> Expect:
    (pod,) = start(c, snat=False).pods
    pings = outside.ping(c, pod)

    def restart_plugin(_: Json) -> None:
        assert isinstance(c.network, Aws)
        each(c.network.write_snat, c.nodes)

    return Expect(
        "The plugin's SNAT rules are gone from every node, and only the nodes' own addresses have a way out of the network.",
        seen=lambda e: pings == (False, True) and sound(c, e),
        must=[finding("egress-not-masqueraded")],
        must_not=["forward-dropped", "pod-route-missing"],
        by_hand=restart_plugin,
    )


@aws(modes=("nftables",))
def aws_marks_before_services(c: Cluster) -> Expect:
    (pod,) = start(c, rules_last=True).pods

    def exclude_from_snat(step: Json) -> None:
        excluded = step["command"].rpartition("=")[2]
        for node in c.nodes:
            c.network.rules(node, "nat", [f"-I {chain} -d {excluded} -j RETURN" for chain in ("AWS-CONNMARK-CHAIN-0", "AWS-SNAT-CHAIN-0")])

    return Expect(
        "kube-proxy is in nftables mode, and the plugin's NAT chain is the newer, so it runs first. It takes a Service's address for "
        "one outside the network, and sends a pod of the second card out by the first.",
        seen=lambda e: e.fails(f"pod:{pod.key}", f"{c.plan.service_ranges[0][1]}:443") and not cut_off(c, e, c.nodes[0], c.nodes[-1]),
        must=[finding("pod-route-missing")],
        must_not=["forward-dropped"],
        by_hand=exclude_from_snat,
    )
