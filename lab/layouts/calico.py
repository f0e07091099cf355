"""Routed pods with IPIP between the nodes, as Calico lays them out. Debian's BIRD writes the routes to other nodes."""

import objects
from network import Network
from objects import Agent, Json, Pod
from plan import Node, Plan
from vm import VM

GROUP = "crd.projectcalico.org"
POOL = f"/apis/{GROUP}/v1/ippools/default-ipv4-ippool"
BLOCK_SIZE = 26
SETTINGS = {"CLUSTER_TYPE": "k8s,bgp", "IP": "autodetect", "CALICO_IPV4POOL_IPIP": "Always", "FELIX_DEFAULTENDPOINTTOHOSTACTION": "ACCEPT"}


def definition(kind: str, plural: str) -> tuple[str, Json]:
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {"group": GROUP, "scope": "Cluster", "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}]}  # fmt: skip
    return "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {"metadata": {"name": f"{plural}.{GROUP}"}, "spec": spec}


def resource(kind: str, plural: str, name: str, spec: Json) -> tuple[str, Json]:
    return f"/apis/{GROUP}/v1/{plural}", {"apiVersion": f"{GROUP}/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


class Calico(Network):
    agent = Agent("kube-system", "calico-node", {"k8s-app": "calico-node"}, "calico/node:v3.28.2", SETTINGS)
    mtu = 1480
    kinds = ("namespaces", "networkpolicies", "ippools", "blockaffinities")
    commands = {"birdc-show-protocols.txt": "birdc -s /run/bird-{node}.ctl show protocols"}

    def __init__(self, vm: VM, plan: Plan) -> None:
        super().__init__(vm, plan)
        # A block has nothing to do with the Node's podCIDR. Its first address is the tunnel's.
        blocks = plan.rng.sample(list(plan.pod_ranges[0].subnets(new_prefix=BLOCK_SIZE)), len(plan.nodes))
        self.blocks = {node.name: block for node, block in zip(plan.nodes, blocks)}
        self.free = {name: block.hosts() for name, block in self.blocks.items()}
        self.birds: dict[str, int] = {}

    def node_object(self, node: Node) -> Json:
        notes = {"IPv4Address": f"{node.ip}/{self.plan.lans[0].prefixlen}", "IPv4IPIPTunnelAddr": str(self.blocks[node.name][0])}
        return objects.node(self.plan, node, {f"projectcalico.org/{key}": value for key, value in notes.items()})

    def plugin_objects(self) -> list[tuple[str, Json]]:
        pool = {"cidr": str(self.plan.pod_ranges[0]), "blockSize": BLOCK_SIZE, "ipipMode": "Always", "vxlanMode": "Never",
                "natOutgoing": True, "nodeSelector": "all()", "allowedUses": ["Workload", "Tunnel"]}  # fmt: skip
        config = {"calico_backend": "bird", "typha_service_name": "none", "veth_mtu": "0"}
        return [
            definition("IPPool", "ippools"), definition("BlockAffinity", "blockaffinities"),
            ("namespaces/kube-system/configmaps", {"metadata": {"name": "calico-config"}, "data": config}),
            resource("IPPool", "ippools", POOL.rpartition("/")[2], pool),
            *(resource("BlockAffinity", "blockaffinities", f"{name}-{str(block).replace('.', '-').replace('/', '-')}",
                       {"cidr": str(block), "node": name, "state": "confirmed", "deleted": "false"})
              for name, block in self.blocks.items()),
        ]  # fmt: skip

    def build(self) -> None:
        self.vm.run("", "modprobe ipip")
        super().build()

    def lay_out(self, node: Node) -> None:
        self.vm.ip(node.name, f"link set tunl0 mtu {self.mtu} up", f"addr add {self.blocks[node.name][0]}/32 dev tunl0")

    def assign(self, pod: Pod) -> None:
        pod.ips, pod.veth = [str(next(self.free[pod.node.name]))], f"cali{pod.digest}"

    def wire(self, pod: Pod) -> None:
        self.wire_routed(pod, "ee:ee:ee:ee:ee:ee")
        settings = {f"conf/{pod.veth}/proxy_arp": 1, f"conf/{pod.veth}/route_localnet": 1, f"neigh/{pod.veth}/proxy_delay": 0}
        self.vm.sysctl(pod.node.name, {f"net/ipv4/{key}": value for key, value in settings.items()})

    def start_bird(self, node: Node, refused: str = "") -> None:
        """Join the full mesh, or join it again. A route to the range `refused` is learnt but not installed.

        Calico's fork of BIRD puts routes on the tunnel by itself. Here each next hop is resolved in a table that leads there.
        """
        peers = [peer for peer in self.plan.nodes if peer is not node]
        hops = "".join(f'  route {peer.ip}/32 via {peer.ip}%tunl0 onlink;\n' for peer in peers)
        sessions = "".join(
            f"protocol bgp Mesh_{peer.ip.replace('.', '_')} from mesh {{\n"
            f"  neighbor {peer.ip} as 64512;\n"
            f"  passive {'on' if peer.index > node.index else 'off'};\n}}\n"  # As in Calico, the higher address connects.
            for peer in peers
        )
        config = f"""\
router id {node.ip};
log stderr all;
ipv4 table tunnel;
protocol device {{ }}
protocol static {{ ipv4; route {self.blocks[node.name]} blackhole; }}
protocol static {{
  ipv4 {{ table tunnel; }};
{hops}}}
protocol kernel {{ metric 0; ipv4 {{ import none; export {f"where net != {refused}" if refused else "all"}; }}; }}
template bgp mesh {{
  local {node.ip} as 64512;
  connect delay time 1;
  connect retry time 5;
  ipv4 {{ import all; export where source = RTS_STATIC; next hop self; gateway recursive; igp table tunnel; }};
}}
{sessions}"""
        self.vm.call("write", "", {(path := f"/etc/{node.name}/bird.conf"): config})
        if node.name in self.birds:
            self.vm.call("stop", self.birds[node.name])
        self.birds[node.name] = self.vm.spawn(node.name, f"bird -f -c {path} -s /run/bird-{node.name}.ctl", f"/tmp/bird-{node.name}.log")

    def established(self, node: Node) -> int:
        return self.vm.run(node.name, f"birdc -s /run/bird-{node.name}.ctl show protocols", check=False).count("Established")
