"""Pods on policy-routed cards, as the AWS VPC plugin lays them out, and a network that knows each card's addresses."""

import itertools

import objects
from network import CLIENT, POD_GATEWAY, SWITCH, Network
from objects import Agent, Json, Pod
from plan import Node, Plan
from vm import VM

SECOND_TABLE = 2  # A card's table is its device number plus one.
MARK = "0x80"  # Sends a connection by the main table, and so by the first card.
SET_MARK, RESTORE_MARK = f"CONNMARK --set-xmark {MARK}/{MARK}", f"CONNMARK --restore-mark --nfmask {MARK} --ctmask {MARK}"


class Aws(Network):
    mtu = 9001

    def __init__(self, vm: VM, plan: Plan) -> None:
        super().__init__(vm, plan)
        settings = {"AWS_VPC_CNI_NODE_PORT_SUPPORT": "true", "AWS_VPC_ENI_MTU": str(self.mtu), "AWS_VPC_K8S_CNI_VETHPREFIX": "eni"}
        self.agent = Agent("kube-system", "aws-node", {"k8s-app": "aws-node"}, "amazon-k8s-cni:v1.18.1", settings)
        self.vpc = plan.lans[0].supernet(new_prefix=16)
        self.free = (plan.on_lan(host)[0] for host in plan.rng.sample(range(151, 200), 49))
        self.second_ips = {node.name: next(self.free) for node in plan.nodes}
        self.second_macs = {node.name: plan.mac("02:40:04") for node in plan.nodes}
        self.turns = {node.name: itertools.count(node.index) for node in plan.nodes}
        self.owners = {node.ip: node for node in plan.nodes}
        self.on_second_card: set[str] = set()

    def node_object(self, node: Node) -> Json:
        body = objects.node(self.plan, node, {})
        body["spec"]["providerID"] = f"aws:///eu-west-1a/i-0{self.plan.rng.randbytes(8).hex()}"
        return body

    def entrances(self, address: str, nodes: list[Node]) -> list[Node]:
        return [self.owners[address]] if address in self.owners else []

    def build_lan(self) -> None:
        """A router that answers ARP for every address. Its strict reverse-path filter is the cloud's source check."""
        plan = self.plan
        self.vm.sysctl(SWITCH, {"net/ipv4/ip_forward": 1, "net/ipv4/conf/all/rp_filter": 1, "net/ipv4/conf/all/proxy_arp": 1})
        self.vm.sysctl(SWITCH, {f"net/ipv4/conf/{device}/send_redirects": 0 for device in ("all", "default")})
        self.vm.ip(SWITCH, "link set lo up", "route add blackhole default")
        self.add_card("port-c", CLIENT, "eth0", plan.mac("02:40:04"), plan.client[0])
        self.vm.ip(CLIENT, "link set eth0 up", *self.addresses("eth0", plan.client, plan.lans))
        for node in plan.nodes:
            self.add_card(f"port{node.index}", node.name, plan.nic, node.mac, node.ip)
            self.add_card(f"second{node.index}", node.name, plan.second_nic, self.second_macs[node.name], self.second_ips[node.name])

    def add_card(self, port: str, namespace: str, name: str, mac: str, ip: str) -> None:
        peer = f"peer name {name} address {mac} mtu {self.mtu} netns {namespace}"
        self.vm.ip(SWITCH, f"link add name {port} mtu {self.mtu} up type veth {peer}", f"addr add {self.plan.gateways[0]}/32 dev {port}")
        self.vm.sysctl(SWITCH, {f"net/ipv4/neigh/{port}/proxy_delay": 0})
        self.deliver(ip, port, mac)

    def deliver(self, ip: str, port: str, mac: str) -> None:
        self.vm.ip(SWITCH, f"route add {ip} dev {port}", f"neigh add {ip} lladdr {mac} dev {port} nud permanent")

    def lay_out(self, node: Node) -> None:
        plan, card, gateway = self.plan, self.plan.second_nic, self.plan.gateways[0]
        self.vm.ip(
            node.name, f"link set {card} up", *self.addresses(card, [self.second_ips[node.name]], plan.lans),
            f"route delete {plan.lans[0]} dev {card}", f"route add {gateway} dev {card} scope link table {SECOND_TABLE}",
            f"route add default via {gateway} dev {card} table {SECOND_TABLE}", f"rule add priority 1024 fwmark {MARK}/{MARK} lookup main",
        )  # fmt: skip
        filters = {"all": 1, "default": 1, plan.nic: 2, card: 1}
        self.vm.sysctl(node.name, {f"net/ipv4/conf/{device}/rp_filter": value for device, value in filters.items()})

    def write_rules(self, node: Node, snat: bool = True) -> None:
        primary = '-m comment --comment "AWS, primary ENI"'
        self.rules(node, "mangle", [
            f"-A PREROUTING -i {self.plan.nic} {primary} -m addrtype --dst-type LOCAL --limit-iface-in -j {SET_MARK}",
            *(f"-A PREROUTING -i {devices} {primary} -j {RESTORE_MARK}" for devices in ("eni+", "vlan+")),
        ])  # fmt: skip
        if snat:
            self.write_snat(node)

    def write_snat(self, node: Node) -> None:
        self.rules(node, "nat", [
            ":AWS-CONNMARK-CHAIN-0 -", ":AWS-SNAT-CHAIN-0 -",
            '-A PREROUTING -i eni+ -m comment --comment "AWS, outbound connections" -j AWS-CONNMARK-CHAIN-0',
            f'-A PREROUTING -m comment --comment "AWS, CONNMARK" -j {RESTORE_MARK}',
            '-A POSTROUTING -m comment --comment "AWS SNAT CHAIN" -j AWS-SNAT-CHAIN-0',
            f'-A AWS-CONNMARK-CHAIN-0 -d {self.vpc} -m comment --comment "AWS CONNMARK CHAIN, VPC CIDR" -j RETURN',
            f'-A AWS-CONNMARK-CHAIN-0 -m comment --comment "AWS, CONNMARK" -j {SET_MARK}',
            f'-A AWS-SNAT-CHAIN-0 -d {self.vpc} -m comment --comment "AWS SNAT CHAIN" -j RETURN',
            '-A AWS-SNAT-CHAIN-0 ! -o vlan+ -m comment --comment "AWS, SNAT" -m addrtype ! --dst-type LOCAL '
            f"-j SNAT --to-source {node.ip} --random-fully",
        ])  # fmt: skip

    def assign(self, pod: Pod) -> None:
        """A node's pods take its two cards in turn."""
        pod.ips, pod.veth = [next(self.free)], f"eni{pod.digest}"
        self.owners[pod.ips[0]] = pod.node
        if next(self.turns[pod.node.name]) % 2:
            self.on_second_card.add(pod.ips[0])

    def wire(self, pod: Pod) -> None:
        node, (ip,), mac = pod.node, pod.ips, "de:ab:83:" + bytes.fromhex(pod.digest[:6]).hex(":")
        self.wire_routed(pod, mac)
        self.vm.ip(pod.netns, f"neigh add {POD_GATEWAY} lladdr {mac} dev eth0 nud permanent")
        self.vm.ip(node.name, f"rule add priority 512 to {ip} lookup main")
        if ip in self.on_second_card:
            self.vm.ip(node.name, f"rule add priority 1536 from {ip} lookup {SECOND_TABLE}")
            self.deliver(ip, f"second{node.index}", self.second_macs[node.name])
        else:
            self.deliver(ip, f"port{node.index}", node.mac)
