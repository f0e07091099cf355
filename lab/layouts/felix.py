"""The chains and sets that Calico's Felix writes with iptables, for a node's pods and the policies that select them."""

import base64
import hashlib
from collections import defaultdict
from typing import Iterator

from network import Network
from objects import Json, Pod
from plan import Node

ACCEPTED, ACCEPT = "-m mark --mark 0x10000/0x10000", "-j MARK --set-xmark 0x10000/0x10000"
NOT_PASSED, FROM_POD, CLEAR = "-m mark --mark 0x0/0x20000", "-m mark --mark 0x40000/0x40000", "-j MARK --set-xmark 0x0/0xf0000"
ENDPOINT_MASK = "0xfff00000"  # Under IPVS, these bits remember the pod that a packet came from.
REPLIES = "-m conntrack --ctstate RELATED,ESTABLISHED"
LONGEST_CHAIN_NAME = 28


def digest(text: str, length: int) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode()[:length]


def chain_name(prefix: str, name: str) -> str:
    fits = len(prefix + name) <= LONGEST_CHAIN_NAME
    return prefix + name if fits else f"{prefix}_{digest(name, LONGEST_CHAIN_NAME - len(prefix) - 1)}"


def note(text: str) -> str:
    return f'-m comment --comment "{text}"'


def selects(selector: Json, labels: dict[str, str]) -> bool:
    assert set(selector) <= {"matchLabels"}, "the lab knows only matchLabels"
    return selector.get("matchLabels", {}).items() <= labels.items()


class Felix:
    def __init__(self, network: Network, node: Node, pods: list[Pod], policies: list[Json]) -> None:
        self.network, self.plan, self.node, self.pods, self.policies = network, network.plan, node, pods, policies
        self.local = [pod for pod in pods if pod.node is node]
        self.tables: dict[str, dict[str, list[str]]] = defaultdict(dict)
        self.filter = self.tables["filter"]
        self.sets: dict[str, list[str]] = {}

    def write(self, nat_outgoing: bool) -> None:
        """Call it once kube-proxy runs: Felix keeps its jumps first."""
        pool = [str(self.plan.pod_ranges[0])]
        self.sets |= {"all-ipam-pools": pool, "masq-ipam-pools": pool if nat_outgoing else [],
                      "all-hosts-net": [node.ip for node in self.plan.nodes]}  # fmt: skip
        self.early_chains()
        self.nat_chains()
        self.filter_chains()
        if self.plan.mode == "ipvs":
            self.ipvs_chains()
        self.restore()

    def write_policies(self) -> None:
        """After a change of policies, only the pods' own chains and what they lead to are written anew."""
        self.pod_chains()
        self.restore()

    def restore(self) -> None:
        commands = [f"create cali40{name} hash:net family inet maxelem 1048576\n" for name in self.sets]
        commands += [f"add cali40{name} {member}\n" for name, members in self.sets.items() for member in members]
        self.network.vm.run(self.node.name, "ipset -exist restore", "".join(commands))
        for table, chains in self.tables.items():
            self.network.rules(self.node, table, list(self.lines(table, chains)))

    def lines(self, table: str, chains: dict[str, list[str]]) -> Iterator[str]:
        """A chain that is only jumped to is empty, as those for host endpoints are."""
        named = [*chains, *(rule.split()[-1] for rules in chains.values() for rule in rules)]
        yield from (f":{name} -" for name in dict.fromkeys(named) if name.startswith("cali-"))
        for name, rules in chains.items():
            if (hook := name.partition("cali-")[2]).isupper():
                yield f"-I {hook} {note('cali:' + digest(table + hook, 16))} -j {name}"
            yield from (f"-A {name} {note('cali:' + digest(f'{name}{i}{rule}', 16))} {rule}" for i, rule in enumerate(rules))

    def early_chains(self) -> None:
        self.tables["raw"] = {
            "cali-PREROUTING": [CLEAR, "-i cali+ -j MARK --set-xmark 0x40000/0x40000", f"{FROM_POD} -j cali-rpf-skip",
                                f"{FROM_POD} -m rpfilter --validmark --invert -j DROP",
                                "-m mark --mark 0x0/0x40000 -j cali-from-host-endpoint", f"{ACCEPTED} -j ACCEPT"],
            "cali-OUTPUT": [CLEAR, "-j cali-to-host-endpoint", f"{ACCEPTED} -j ACCEPT"],
        }  # fmt: skip
        self.tables["mangle"] = {
            "cali-PREROUTING": [f"{REPLIES} -j ACCEPT", f"{ACCEPTED} -j ACCEPT", "-j cali-from-host-endpoint", f"{ACCEPTED} -j ACCEPT"],
            "cali-POSTROUTING": [f"{ACCEPTED} -j RETURN", CLEAR, "-m conntrack --ctstate DNAT -j cali-to-host-endpoint",
                                 f"{ACCEPTED} -j RETURN"],
        }  # fmt: skip

    def nat_chains(self) -> None:
        masquerade = "-j MASQUERADE --random-fully"
        outgoing = f"-m set --match-set cali40masq-ipam-pools src -m set ! --match-set cali40all-ipam-pools dst {masquerade}"
        self.tables["nat"] = {
            "cali-PREROUTING": ["-j cali-fip-dnat"],
            "cali-OUTPUT": ["-j cali-fip-dnat"],
            "cali-POSTROUTING": ["-j cali-fip-snat", "-j cali-nat-outgoing",
                                 f"-o tunl0 -m addrtype ! --src-type LOCAL --limit-iface-out -m addrtype --src-type LOCAL {masquerade}"],
            "cali-nat-outgoing": [outgoing] if self.sets["masq-ipam-pools"] else [],
        }  # fmt: skip

    def filter_chains(self) -> None:
        hosts, unknown = "-m set --match-set cali40all-hosts-net", f"{note('Unknown interface')} -j DROP"
        by_host_policy = f"{note('Host endpoint policy accepted packet.')} {ACCEPTED} -j ACCEPT"
        self.filter |= {
            "cali-INPUT": [f"-p 4 {note('Allow IPIP packets from Calico hosts')} {hosts} src -m addrtype --dst-type LOCAL -j ACCEPT",
                           f"-p 4 {note('Drop IPIP packets from non-Calico hosts')} -j DROP", "-i cali+ -g cali-wl-to-host",
                           f"{ACCEPTED} -j ACCEPT", CLEAR, "-j cali-from-host-endpoint", by_host_policy],
            "cali-OUTPUT": [f"{ACCEPTED} -j ACCEPT", "-o cali+ -j RETURN",
                            f"-p 4 {note('Allow IPIP packets to other Calico hosts')} {hosts} dst -m addrtype --src-type LOCAL -j ACCEPT",
                            CLEAR, "-m conntrack ! --ctstate DNAT -j cali-to-host-endpoint", by_host_policy],
            "cali-FORWARD": ["-j MARK --set-xmark 0x0/0xe0000", "-m mark --mark 0x0/0x10000 -j cali-from-hep-forward",
                             "-i cali+ -j cali-from-wl-dispatch", "-o cali+ -j cali-to-wl-dispatch",
                             "-j cali-to-hep-forward", "-j cali-cidr-block"],
            "FORWARD": [f"{note('Policy explicitly accepted packet.')} {ACCEPTED} -j ACCEPT", ACCEPT],
            "cali-wl-to-host": ["-j cali-from-wl-dispatch", f"{note('Configured DefaultEndpointToHostAction')} -j ACCEPT"],
            "cali-from-wl-dispatch": [*(f"-i {pod.veth} -g cali-fw-{pod.veth}" for pod in self.local), unknown],
            "cali-to-wl-dispatch": [*(f"-o {pod.veth} -g cali-tw-{pod.veth}" for pod in self.local), unknown],
        }  # fmt: skip
        self.pod_chains()

    def pod_chains(self) -> None:
        for pod in self.local:
            self.filter[f"cali-fw-{pod.veth}"] = list(self.pod_rules(pod, "egress"))
            self.filter[f"cali-tw-{pod.veth}"] = list(self.pod_rules(pod, "ingress"))

    def ipvs_chains(self) -> None:
        """IPVS takes a packet from INPUT to OUTPUT, past FORWARD, so its policies are applied on the way out."""
        self.sets["this-host"] = ["127.0.0.1", self.node.ip, *self.network.vm.run(self.node.name, "ip -4 -br addr show tunl0").split()[2:]]
        marks = {pod.veth: f"{(number + 2) << 20:#x}/{ENDPOINT_MASK}" for number, pod in enumerate(self.local)}
        no_pod, clear = f"0x100000/{ENDPOINT_MASK}", f"-j MARK --set-xmark 0x0/{ENDPOINT_MASK}"
        marked = f"-m mark ! --mark 0x0/{ENDPOINT_MASK}"
        node_port = f"{note('To kubernetes NodePort service')} -m multiport --dports 30000:32767 -m set --match-set cali40this-host dst"
        self.filter["cali-INPUT"][2:2] = [clear, "-j cali-forward-check", f"{marked} -j RETURN"]
        self.filter["cali-OUTPUT"][1:1] = [f"{marked} -g cali-forward-endpoint-mark"]
        self.filter |= {f"cali-sm-{veth}": [f"-j MARK --set-xmark {mark}"] for veth, mark in marks.items()}
        self.filter |= {
            "cali-forward-check": [f"{REPLIES} -j RETURN", *(f"-p {p} {node_port} -g cali-set-endpoint-mark" for p in ("tcp", "udp")),
                                   f"{note('To kubernetes service')} -m set ! --match-set cali40this-host dst -j cali-set-endpoint-mark"],
            "cali-set-endpoint-mark": [*(f"-i {veth} -g cali-sm-{veth}" for veth in marks), f"-i cali+ {note('Unknown endpoint')} -j DROP",
                                       f"{note('Non-Cali endpoint mark')} -j MARK --set-xmark {no_pod}"],
            "cali-from-endpoint-mark": [*(f"-m mark --mark {mark} -g cali-fw-{veth}" for veth, mark in marks.items()),
                                        f"{note('Unknown interface')} -j DROP"],
            "cali-forward-endpoint-mark": [f"-m mark ! --mark {no_pod} -j cali-from-endpoint-mark", "-o cali+ -j cali-to-wl-dispatch",
                                           "-j cali-to-hep-forward", clear,
                                           f"{note('Policy explicitly accepted packet.')} {ACCEPTED} -j ACCEPT"],
        }  # fmt: skip

    def pod_rules(self, pod: Pod, direction: str) -> Iterator[str]:
        yield from (f"{REPLIES} -j ACCEPT", "-m conntrack --ctstate INVALID -j DROP", "-j MARK --set-xmark 0x0/0x10000")
        if direction == "egress":
            yield f"-p udp {note('Drop VXLAN encapped packets originating in workloads')} -m multiport --dports 4789 -j DROP"
            yield f"-p 4 {note('Drop IPinIP encapped packets originating in workloads')} -j DROP"
        policies = [
            policy for policy in self.policies
            if policy["metadata"]["namespace"] == pod.namespace and selects(policy["spec"]["podSelector"], pod.labels)
            and direction.title() in policy["spec"]["policyTypes"]
        ]  # fmt: skip
        if policies:
            yield f"{note('Start of policies')} -j MARK --set-xmark 0x0/0x20000"
            for policy in policies:
                yield f"{NOT_PASSED} -j {self.policy_chain(policy, direction)}"
                yield f"{note('Return if policy accepted')} {ACCEPTED} -j RETURN"
            yield f"{note('Drop if no policies passed packet')} {NOT_PASSED} -j DROP"
        profile = chain_name("cali-pri-" if direction == "ingress" else "cali-pro-", f"kns.{pod.namespace}")
        self.filter[profile] = [f"{note(f'Profile kns.{pod.namespace} {direction}')} {ACCEPT}"]
        yield f"-j {profile}"
        yield f"{note('Return if profile accepted')} {ACCEPTED} -j RETURN"
        yield f"{note('Drop if no profiles matched')} -j DROP"

    def policy_chain(self, policy: Json, direction: str) -> str:
        """The chain's name is a hash. Only the comment on its first rule names the policy."""
        namespace = policy["metadata"]["namespace"]
        name = f"{namespace}/knp.default.{policy['metadata']['name']}"
        key, side = ("from", "src") if direction == "ingress" else ("to", "dst")
        rules = []
        for rule in policy["spec"].get(direction, []):
            ports = [f"-p {p['protocol'].lower()} -m multiport --dports {p['port']}" for p in rule.get("ports", [])]
            peers = [self.peer_match(namespace, peer, side) for peer in rule.get(key, [])]
            for match in (f"{peer} {port}" for port in ports or [""] for peer in peers or [""]):
                rules += [f"{match} {ACCEPT}", f"{ACCEPTED} -j RETURN"]
        first, *rest = rules or [""]
        chain = chain_name("cali-pi-" if direction == "ingress" else "cali-po-", name)
        self.filter[chain] = [f"{note(f'Policy {name} {direction}')} {first}", *rest]
        return chain

    def peer_match(self, namespace: str, peer: Json, side: str) -> str:
        if "ipBlock" in peer:
            assert "except" not in peer["ipBlock"], "the lab knows no exceptions"
            return f"--{side} {peer['ipBlock']['cidr']}"
        namespaces = peer.get("namespaceSelector", {"matchLabels": {"kubernetes.io/metadata.name": namespace}})
        name = f"s:{digest(f'{namespace}{peer}', 23)}"
        self.sets[name] = [
            pod.ips[0] for pod in self.pods
            if selects(namespaces, {"kubernetes.io/metadata.name": pod.namespace}) and selects(peer.get("podSelector", {}), pod.labels)
        ]  # fmt: skip
        return f"-m set --match-set cali40{name} {side}"
