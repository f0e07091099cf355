"""Faults first met in public reports, each beside its cure or its harmless twin."""

import json

import objects
from cluster import App, Cluster
from control_plane import wait_for
from objects import Json, Pod, Port
from plan import LATEST, Node
from scenarios import ByHand, Evidence, Expect, daemons, finding, scenario, sound

IPVS, NOT_IPVS = ("ipvs",), ("iptables", "nftables")
INGRESS = [Port("web", 80, 8000, by_name=True), Port("websecure", 443, 8443, by_name=True)]
CAPTURED, LOCAL = "ipvs-node-ip-captured", "local-policy-no-endpoint"

SHUTDOWN_SESSIONS = " on-marked-down shutdown-sessions"


def servicelb(c: Cluster, **fields: str) -> App:
    """What k3s's ServiceLB does: a hostPort pod on every node, and every node's address as ingress."""
    app = c.add_app(c.nodes[:1], INGRESS, "traefik", "kube-system", type="LoadBalancer")
    ports = [Port(f"lb-tcp-{p.port}", p.port, p.port, host_port=p.port) for p in INGRESS]
    labels = {"svccontroller.k3s.cattle.io/svcname": app.name, "svccontroller.k3s.cattle.io/svcnamespace": app.namespace}
    c.add_pods("kube-system", "svclb-traefik", c.nodes, ports, labels, image="rancher/klipper-lb:v0.4.9")
    c.start_proxies()
    c.publish(app, [node.ip for node in c.nodes], **fields)
    return app


def wait_lost_node_ports(c: Cluster, app: App, owners: list[Node]) -> None:
    """These releases take a node's ports off its address one sync after they bind it, which must not fall among the probes."""
    if 23 <= c.plan.minor < 27:
        port = app.spec["ports"][0]["nodePort"]
        wait_for("the node ports to go", lambda: not any(c.programmed(n, f"{n.ip}:{port}") for n in owners), c.patience, pause=1)
        c.settle()


@scenario(modes=IPVS, sizes=(2, 3, 3))
def servicelb_node_ips(c: Cluster) -> Expect:
    app = servicelb(c)
    c.wait_rules(c.nodes, [f"{node.ip}:80" for node in c.nodes])
    wait_lost_node_ports(c, app, c.nodes)
    c.expire_neighbours()
    first, second = c.nodes[:2]
    remote_pod = next(pod for pod in c.probed_pods() if pod.node is first)

    def repair() -> None:
        """Give the Service a spare address. A kube-proxy that lost the apiserver cannot hear of it until its node is freed."""
        addresses = next(c.plan.pool)
        c.publish(app, addresses)
        for node in c.nodes:
            c.stop_proxy(node)
            c.vm.run(node.name, "ip addr flush dev kube-ipvs0")
            c.vm.run(node.name, "ipvsadm --clear")
            c.vm.run(node.name, "ipset flush")
        c.expire_neighbours()
        for node in c.nodes:
            c.start_proxy(node)
        c.wait_rules(c.nodes, addresses)

    def disable_servicelb(_: Json) -> None:
        c.publish(app, [])
        for pod in [pod for pod in c.pods if pod.name.startswith("svclb-")]:
            c.remove_pod(pod)
            c.network.rules(pod.node, "nat", ["-F CNI-HOSTPORT-DNAT"])

    return Expect(
        "A ServiceLB-style LoadBalancer lists every node's address as ingress. kube-proxy binds them all to kube-ipvs0, "
        "so each node takes the others' addresses for its own and the nodes lose each other.",
        # Not from a pod: under host-gw that works for some seconds after each ARP request of the other node.
        seen=lambda e: all(e.fails(f"node:{second.name}", to) for to in (f"{first.ip}:6443", f"{remote_pod.ips[0]}:")),
        must=[finding(CAPTURED, node.ip, app.name) for node in c.nodes],
        must_not=["duplicate-address", "forward-dropped", "cluster-port-blocked"],
        repair=repair,
        by_hand=disable_servicelb,
    )


@scenario(modes=IPVS, sizes=(2, 3))
def servicelb_node_ips_fixed(c: Cluster) -> Expect:
    addresses = next(c.plan.pool)
    c.publish(c.add_app(c.nodes[:1], INGRESS, "traefik", "kube-system", type="LoadBalancer"), addresses)
    c.start_proxies(ipvs={"strictARP": True})
    return Expect(
        "The cure for servicelb-node-ips: ServiceLB is gone, and the LoadBalancer has an address that no node uses.",
        seen=lambda e: sound(c, e) and e.works(to=f"{addresses[0]}:80"),
        must_not=[CAPTURED],
    )


@scenario(modes=IPVS, sizes=(2, 3), versions=(LATEST,))
def servicelb_node_ips_ipmode_proxy(c: Cluster) -> Expect:
    app = servicelb(c, ipMode="Proxy")
    resync(c)
    return Expect(
        f"Every node's address is an ingress of {app.key}, but with ipMode: Proxy, so kube-proxy leaves them alone and nothing breaks.",
        seen=lambda e: sound(c, e),
        must_not=[CAPTURED],
    )


@scenario(modes=NOT_IPVS, sizes=(2, 3))
def servicelb_node_ips_without_ipvs(c: Cluster) -> Expect:
    app = servicelb(c)
    resync(c)
    return Expect(
        f"Every node's address is an ingress of {app.key}. Outside IPVS mode only the Service's own ports are taken, and nothing breaks.",
        seen=lambda e: sound(c, e) and e.works(to=f"{c.nodes[-1].ip}:80"),
        must_not=[CAPTURED],
    )


def resync(c: Cluster) -> None:
    """Add a Service and wait for its rules: proof that every kube-proxy has been through a sync."""
    app = c.add_service(c.web.namespace, f"{c.web.name}-internal", c.web.pods)
    c.wait_rules(c.nodes, [app.spec["clusterIP"]])
    c.wait_endpoints()
    c.settle()


def external_ip(c: Cluster, address: str) -> App:
    app = c.add_app(c.nodes[-1:], INGRESS, "ingress-nginx-controller", "ingress-nginx", type="LoadBalancer")
    c.start_proxies()
    c.api.request("PATCH", app.path, {"spec": {"externalIPs": [address]}})
    return app


@scenario(modes=IPVS, sizes=(2, 3, 3))
def external_ip_control_plane(c: Cluster) -> Expect:
    master, workers = c.nodes[0], c.nodes[1:]
    app = external_ip(c, master.ip)
    c.wait_rules(c.nodes, [f"{master.ip}:80"])
    wait_lost_node_ports(c, app, [master])
    c.expire_neighbours()
    return Expect(
        "An ingress controller's externalIPs holds the control-plane node's address. kube-proxy binds it to kube-ipvs0 on the "
        "workers, whose connections to the apiserver now stay on the worker and are refused.",
        seen=lambda e: (
            all(e.outcomes(f"node:{w.name}", f"{master.ip}:6443") == {"refused"} for w in workers)
            and e.works("external:", f"{master.ip}:6443")
        ),
        must=[finding(CAPTURED, master.ip, app.name)],
        must_not=["duplicate-address", "cluster-port-blocked"],
    )


@scenario(modes=IPVS, sizes=(2, 3))
def external_ip_control_plane_fixed(c: Cluster) -> Expect:
    address = next(c.plan.pool)[0]
    external_ip(c, address)
    c.wait_rules(c.nodes, [address])
    return Expect(
        "The cure for external-ip-control-plane: externalIPs holds a spare address instead of a node's.",
        seen=lambda e: sound(c, e) and e.works(to=f"{address}:80"),
        must_not=[CAPTURED],
    )


@scenario(modes=NOT_IPVS, sizes=(2, 3))
def external_ip_control_plane_without_ipvs(c: Cluster) -> Expect:
    external_ip(c, c.nodes[0].ip)
    resync(c)
    return Expect(
        "externalIPs holds the control-plane node's address. Outside IPVS mode only the Service's own ports are taken, and nothing breaks.",
        seen=lambda e: sound(c, e) and e.works(to=f"{c.nodes[0].ip}:80"),
        must_not=[CAPTURED],
    )


def start_behind_vip(c: Cluster, excluded: bool) -> None:
    c.endpoint = f"{c.plan.vip}:6443"
    c.extra_targets.append((c.plan.vip, 6443))
    for node in c.api.masters:
        c.network.rules(node, "nat", [f"-A POSTROUTING -m ipvs --vaddr {c.plan.vip} --vport 6443 -j MASQUERADE"])
    c.start_proxies(ipvs={"strictARP": True, "excludeCIDRs": [f"{c.plan.vip}/32"] if excluded else None})


def foreign_service(c: Cluster, owner: str, excluded: bool, restart: ByHand) -> Expect:
    leader, server = c.nodes[0], f"{c.plan.vip}:6443"
    wait_for("the virtual server", lambda: c.programmed(leader, server))
    resync(c)

    def backends(e: Evidence) -> set[str]:
        return {backend for probe in e.probes if probe["to"] == server for backend in probe.get("backends", [])}

    if excluded:
        return Expect(
            f"{owner} balances the control-plane VIP with IPVS, and ipvs.excludeCIDRs covers the VIP, so kube-proxy leaves it alone.",
            seen=lambda e: (
                sound(c, e) and server in e.file(leader, "ipvsadm.txt") and backends(e) >= {f"{m.ip}:6443" for m in c.api.masters}
            ),
            must_not=["ipvs-foreign-service-removed", CAPTURED],
        )
    return Expect(
        f"{owner} balances the control-plane VIP with IPVS, but ipvs.excludeCIDRs is empty, so kube-proxy deleted the virtual server. "
        "The VIP still answers, but only from the apiserver of the node that holds it.",
        seen=lambda e: server not in e.file(leader, "ipvsadm.txt") and backends(e) == {server},
        must=[finding("ipvs-foreign-service-removed", c.plan.vip)],
        must_not=[CAPTURED, "duplicate-address"],
        by_hand=restart,
    )


def kube_vip(c: Cluster, excluded: bool) -> Expect:
    """kube-vip itself does not run: its manifest is stored, and its address and virtual server are made with ip and ipvsadm."""
    leader, vip = c.nodes[0], c.plan.vip
    env = {"address": vip, "port": "6443", "vip_interface": c.plan.nic, "vip_cidr": "32", "vip_arp": "true", "cp_enable": "true",
           "vip_leaderelection": "true", "lb_enable": "true", "lb_port": "6443", "lb_fwdmethod": "masquerade"}  # fmt: skip
    container = {"name": "kube-vip", "image": "images.example/kube-vip/kube-vip:v0.8.7", "args": ["manager"],
                 "env": [{"name": name, "value": value} for name, value in env.items()]}  # fmt: skip
    for node in c.api.masters:
        c.register(Pod("kube-system", f"kube-vip-{node.name}", node, {}, ips=node.ips), container)
    manifest = objects.pod(Pod("kube-system", "kube-vip", leader, {}), container)
    c.configure(leader, "kube-vip.yaml", c.api.kubectl("create --dry-run=client --validate=false -o yaml -f -", json.dumps(manifest)))
    c.vm.ip(leader.name, f"addr add {vip}/32 dev {c.plan.nic}")
    start_behind_vip(c, excluded)
    servers = "".join(f"-a -t {vip}:6443 -r {m.ip}:6443 -m\n" for m in c.api.masters)

    def balance() -> None:
        c.vm.run(leader.name, "ipvsadm -R", f"-A -t {vip}:6443 -s rr\n{servers}")

    balance()
    return foreign_service(c, "kube-vip (lb_enable)", excluded, restart=lambda _: balance())


def keepalived(c: Cluster, excluded: bool) -> Expect:
    def wait_for_vip() -> None:
        wait_for("the VIP", lambda: [daemons.holds_vip(c, m) for m in c.api.masters] == [m.index == 0 for m in c.api.masters], pause=1)

    def restart(_: Json) -> None:
        for pid in pids:
            c.vm.run("", f"kill {pid}")
        wait_for("keepalived to end", lambda: not any(daemons.holds_vip(c, m) for m in c.api.masters), pause=1)
        for node in c.api.masters:
            daemons.start_keepalived(c, node, balance=True)
        wait_for_vip()

    pids = [daemons.start_keepalived(c, node) for node in c.api.masters]
    wait_for_vip()
    start_behind_vip(c, excluded)
    for node, pid in zip(c.api.masters, pids):
        daemons.configure_keepalived(c, node, balance=True)
        c.vm.run("", f"kill -HUP {pid}")
    wait_for("the virtual servers", lambda: all(c.programmed(m, c.plan.vip) for m in c.api.masters))
    expect = foreign_service(c, "keepalived", excluded, restart)
    if excluded:
        expect.about += " The backup node's own calls to the VIP are balanced by its own table, and fail when it draws itself."
    return expect


scenario("kube-vip-removed", modes=IPVS, control_planes=3, sizes=(3,))(lambda c: kube_vip(c, excluded=False))
scenario("kube-vip-removed-fixed", modes=IPVS, control_planes=3, sizes=(3,))(lambda c: kube_vip(c, excluded=True))
scenario("keepalived-removed", modes=IPVS, control_planes=2, sizes=(2, 3))(lambda c: keepalived(c, excluded=False))
scenario("keepalived-removed-fixed", modes=IPVS, control_planes=2, sizes=(2, 3))(lambda c: keepalived(c, excluded=True))


def lose_apiserver(c: Cluster, haproxy_options: str) -> tuple[Pod, Pod, ByHand]:
    """Switch off the node that every kube-proxy watches through haproxy, and move its pod.

    Returns the old pod, the new one, and a way to restart haproxy.
    """
    victim, port = c.nodes[0], c.plan.rng.choice([6440, 8443, 16443])
    app = c.add_app([victim], type="NodePort")
    pids = {node.name: daemons.start_haproxy(c, node, port, haproxy_options) for node in c.nodes}

    def restart_haproxy(step: Json) -> None:
        for node in (node for node in c.nodes if node.name in step["nodes"]):
            c.vm.call("stop", pids[node.name])
            daemons.start_haproxy(c, node, port, SHUTDOWN_SESSIONS)

    wait_for("haproxy", lambda: all(f":{port}" in c.vm.run(node.name, "ss -tln") for node in c.nodes))
    c.endpoint = f"127.0.0.1:{port}"
    # Releases since 1.20 notice a dead connection after 45 seconds. This makes them wait for ever, as older ones do.
    c.start_proxies(env={"HTTP2_READ_IDLE_TIMEOUT_SECONDS": "0"})
    c.power_off(victim)
    old = app.pods[0]
    new = c.replace_pod(app, old, c.nodes[-1])
    for pod in [pod for pod in c.pods if pod.node is victim]:
        c.remove_pod(pod)
    c.wait_endpoints()
    wait_for("the apiserver's lease to end", lambda: victim.ip not in c.endpoint_ips()["default/kubernetes"])
    wait_for("haproxy's checks", lambda: all("is DOWN" in daemons.haproxy_log(c, node) for node in c.nodes))
    c.files |= {f"nodes/{node.name}/haproxy.log": daemons.haproxy_log(c, node) for node in c.nodes}
    return old, new, restart_haproxy


@scenario("stale-watch-iptables", modes=("iptables",), versions=(LATEST, "1.29.4"), control_planes=3, sizes=(3,))
@scenario("stale-watch-ipvs", modes=IPVS, versions=("1.18.8",), control_planes=3, sizes=(3,))
def stale_watch(c: Cluster) -> Expect:
    old, new, restart_haproxy = lose_apiserver(c, "")
    c.stale_backends = 1
    aside = " kube-proxy's HTTP/2 health check is switched off, as it was before release 1.20." if c.plan.minor >= 20 else ""
    return Expect(
        f"{old.node.name} lost power. haproxy marked it down but kept its connections, so kube-proxy's watch hears nothing "
        f"and the kernel still sends traffic to pods that are gone.{aside}",
        seen=lambda e: (
            all(c.programmed(node, old.ips[0]) and not c.programmed(node, new.ips[0]) for node in c.nodes)
            and all(f"{old.node.ip}:6443" in e.file(node, "ss.txt") for node in c.nodes)
        ),
        must=[*(finding("proxy-stale-backends", old.ips[0], node=node) for node in c.nodes), finding("apiserver-lb-stale-sessions")],
        must_not=["service-no-endpoints", "proxy-service-not-programmed"],
        by_hand=restart_haproxy,
    )


@scenario(modes=("ipvs", "iptables"), versions=(LATEST, "1.29.4"), control_planes=3, sizes=(3,))
def stale_watch_fixed(c: Cluster) -> Expect:
    old, new, _ = lose_apiserver(c, SHUTDOWN_SESSIONS)
    wait_for(
        "fresh rules", lambda: not any(c.programmed(node, ip) for node in c.nodes for ip in (old.ips[0], f"{old.node.ip}:6443")), pause=1
    )
    c.wait_rules(c.nodes, new.ips)
    return Expect(
        f"The cure for stale-watch: {old.node.name} lost power, haproxy closed its connections (on-marked-down shutdown-sessions), "
        "and kube-proxy reconnected and caught up.",
        seen=lambda e: sound(c, e),
        must_not=["proxy-stale-backends", "apiserver-lb-stale-sessions"],
    )


def local_policy(c: Cluster, nodes: list[Node]) -> tuple[App, str]:
    address = next(c.plan.pool)[0]
    app = c.add_app(nodes, INGRESS, "nginx-ingress-controller", "nginx-ingress", type="LoadBalancer", externalTrafficPolicy="Local")
    c.publish(app, [address])
    c.start_proxies(ipvs={"strictARP": c.plan.mode == "ipvs"})
    return app, f"{address}:80"


@scenario("local-policy-ipvs", modes=IPVS, sizes=(2, 3, 3))
@scenario("local-policy-without-ipvs", modes=NOT_IPVS, sizes=(2, 3, 3))
def local_policy_no_endpoint(c: Cluster) -> Expect:
    bare, aside = c.nodes[0], ""
    if c.plan.mode == "ipvs":
        aside = " IPVS passes it on to a remote pod, but this CNI does not masquerade it, so the reply goes astray."
        for node in c.nodes:  # flannel's last rule would hide the fault: see the next scenario.
            c.network.rules(node, "nat", ["-D FLANNEL-POSTRTG 6"])
    app, address = local_policy(c, c.nodes[1:])
    return Expect(
        f"{app.key} has externalTrafficPolicy: Local and no pod on {bare.name}, where traffic from outside is lost.{aside}",
        seen=lambda e: e.fails("external:", address, bare.name) and e.works("external:", address, c.nodes[1].name),
        must=[finding(LOCAL, app.name, node=bare)],
        must_not=["service-no-endpoints", "proxy-stale-backends", "proxy-service-not-programmed"],
    )


@scenario(modes=IPVS, sizes=(2, 3))
def local_policy_ipvs_masqueraded(c: Cluster) -> Expect:
    app, address = local_policy(c, c.nodes[1:])
    return Expect(
        f"{app.key} has externalTrafficPolicy: Local and no pod on {c.nodes[0].name}, yet that node serves it: "
        "kube-proxy gives IPVS the remote pods instead, and flannel masquerades the client. Only the client's address is lost.",
        seen=lambda e: sound(c, e) and e.works("external:", address),
        may=[LOCAL],
        must_not=["service-no-endpoints", "proxy-stale-backends", "proxy-service-not-programmed"],
    )


@scenario(sizes=(2, 3))
def local_policy_fixed(c: Cluster) -> Expect:
    app, address = local_policy(c, c.nodes)
    return Expect(
        f"{app.key} has externalTrafficPolicy: Local and a pod on every node, so every node serves it.",
        seen=lambda e: sound(c, e) and e.works("external:", address),
        must_not=[LOCAL, "proxy-stale-backends"],
    )
