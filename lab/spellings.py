"""Captures one cluster again in the other ways that people use: other options, other tools, other bundles."""

import json
import re
from dataclasses import dataclass

from cluster import Cluster
from network import each
from plan import Node

TABLES = ["filter", "nat", "mangle", "raw"]
KINDS = ["nodes", "services", "endpoints", "endpointslices", "pods"]


@dataclass
class Spelling:
    replaces: list[str]  # The files of the usual capture that it stands in for.
    commands: list[str]
    lossy: bool = False  # It shows less, so it may lose a finding. It must still not add one.


def per_table(options: str) -> list[str]:
    return [f"{tool} -t {table} {options}" for tool in ("iptables", "ip6tables") for table in TABLES]


ADDRESSES, ROUTES = ["ip-addr.txt"], ["ip-route.txt", "ip6-route.txt"]
IPVS, IPTABLES = ["ipvsadm.txt"], ["iptables-save.txt", "ip6tables-save.txt", "nft.txt"]
ON_NODES = {
    "ip-addr-plain": Spelling(ADDRESSES, ["ip a"]),
    "ip-addr-statistics": Spelling(ADDRESSES, ["ip -s -s -d addr", "ip -s -d link"]),
    "ip-addr-oneline": Spelling(ADDRESSES, ["ip -o addr", "ip -o -d link"]),
    "ip-addr-brief": Spelling(ADDRESSES, ["ip -br addr", "ip -br link"], lossy=True),
    "ip-addr-json": Spelling(ADDRESSES, ["ip -j -d addr"]),
    "ip-addr-json-pretty": Spelling(ADDRESSES, ["ip -j -p -d addr"]),
    "ip-addr-busybox": Spelling(ADDRESSES, ["busybox ip addr"]),
    "ifconfig": Spelling(ADDRESSES, ["ifconfig -a"], lossy=True),
    "ifconfig-busybox": Spelling(ADDRESSES, ["busybox ifconfig -a"], lossy=True),
    "ip-route-by-table": Spelling(ROUTES, ["ip r", "ip r s t local", "ip -6 r", "ip -6 r s t local"]),
    "ip-route-details": Spelling(ROUTES, ["ip -d route show table all"]),
    "ip-route-json": Spelling(ROUTES, ["ip -j route show table all"]),
    "ip-route-busybox": Spelling(ROUTES, ["busybox ip route show table all"]),
    "route": Spelling(ROUTES, ["route -n", "route -6 -n"], lossy=True),
    "netstat-routes": Spelling(ROUTES, ["netstat -rn"], lossy=True),
    "ip-rule-json": Spelling(["ip-rule.txt"], ["ip -j rule"]),
    "ip-neigh-statistics": Spelling(["ip-neigh.txt"], ["ip -s -s neigh show"]),
    "ip-neigh-json": Spelling(["ip-neigh.txt"], ["ip -j neigh"]),
    "arp": Spelling(["ip-neigh.txt"], ["arp -n"], lossy=True),
    "arp-bsd": Spelling(["ip-neigh.txt"], ["arp -an"], lossy=True),
    "bridge-details": Spelling(["bridge-fdb.txt"], ["bridge -s -s -d -t fdb show", "bridge -d link"]),
    "bridge-json": Spelling(["bridge-fdb.txt"], ["bridge -j fdb show"]),
    "ipvsadm-save": Spelling(IPVS, ["ipvsadm -Sn"]),
    "ipvsadm-names": Spelling(IPVS, ["ipvsadm -L"], lossy=True),
    "ipvsadm-stats": Spelling(IPVS, ["ipvsadm -Ln --stats", "ipvsadm -Ln --rate"], lossy=True),
    "ipvs-proc": Spelling(IPVS, ["cat /proc/net/ip_vs"], lossy=True),  # The kernel skips services between pages.
    "iptables-save-counters": Spelling(IPTABLES, ["iptables-save -c", "ip6tables-save -c"]),
    "iptables-rules": Spelling(IPTABLES, per_table("-S")),
    "iptables-list-nv": Spelling(IPTABLES, per_table("-nvL")),
    "iptables-list-numbered": Spelling(IPTABLES, per_table("-L -v --line-numbers")),
    "iptables-list-n": Spelling(IPTABLES, per_table("-nL"), lossy=True),
    "iptables-list": Spelling(IPTABLES, per_table("-L"), lossy=True),
    "nft-handles": Spelling(["nft.txt"], ["nft -a list ruleset"]),
    "nft-alone": Spelling(IPTABLES, ["nft list ruleset"], lossy=True),
    "ipset-list": Spelling(["ipset.txt"], ["ipset list"]),
    "sysctl-all": Spelling(["sysctl.txt"], ["sysctl -a"]),
    "sysctl-grep": Spelling(["sysctl.txt"], ["grep -r . /proc/sys/net/ipv4/ip_forward /proc/sys/net/ipv4/conf /proc/sys/net/bridge"], lossy=True),
    "proc-modules": Spelling(["lsmod.txt"], ["cat /proc/modules"]),
    "ss-everything": Spelling(["ss.txt"], ["ss -peaonmi"]),
    "netstat": Spelling(["ss.txt"], ["netstat -W -neopa"]),
    "conntrack-extended": Spelling(["conntrack.txt"], ["conntrack -L -o extended"]),
    "conntrack-proc": Spelling(["conntrack.txt"], ["cat /proc/net/nf_conntrack"]),
}  # fmt: skip

OBJECTS = [f"{kind}.yaml" for kind in KINDS]
ON_API = {
    "kubectl-json": Spelling(OBJECTS, [f"get {kind} -A -o json" for kind in KINDS]),
    "kubectl-one-list": Spelling(OBJECTS, [f"get {','.join(KINDS)} -A -o yaml"]),
    "kubectl-wide": Spelling(OBJECTS, [f"get {kind} -A -o wide" for kind in KINDS], lossy=True),
    "kubectl-no-headers": Spelling(OBJECTS, [f"get {kind} -A --no-headers" for kind in KINDS], lossy=True),
    "kubectl-several-kinds": Spelling(OBJECTS, ["get nodes -o wide", "get svc,ep,pods -A -o wide"], lossy=True),
    "kubectl-describe": Spelling(OBJECTS, [f"describe {kind} -A" for kind in KINDS if kind != "endpointslices"], lossy=True),
}

SOS = {
    "host": ["hostname"],
    "networking": ["ip -d address", "ip -o addr", "ip -s -d link", "ip route show table all", "ip -6 route show table all",
                   "ip -4 rule list", "ip -6 rule list", "ip -s -s neigh show", "bridge -s -s -d -t fdb show", "ss -peaonmi",
                   "netstat -W -neopa"],
    "firewall_tables": ["nft -a list ruleset", "iptables -vnxL", *per_table("-nvL")],
    "ipvs": ["ipvsadm -Ln", *(f"ipvsadm -Ln --{view}" for view in "connection stats rate thresholds persistent-conn timeout".split())],
    "conntrack": ["conntrack -L -o extended", "conntrack -S"],
    "kernel": ["sysctl -a", "lsmod"],
}  # fmt: skip
RANCHER = {
    "systeminfo/hostname": "hostname", "systeminfo/sysctla": "sysctl -a", "systeminfo/lsmod": "lsmod",
    "networking/iptablessave": "iptables-save", "networking/ip6tablessave": "ip6tables-save",
    "networking/iptables": "iptables -nvL", "networking/iptablesnat": "iptables -nvL -t nat",
    "networking/iptablesmangle": "iptables -nvL -t mangle", "networking/nft_ruleset": "nft list ruleset",
    "networking/ipvsadm": "ipvsadm -ln", "networking/ipaddrshow": "ip addr show", "networking/ipv6addrshow": "ip -6 addr show",
    "networking/iplinkshow": "ip -s link show", "networking/ifconfiga": "ifconfig -a",
    "networking/iproute": "ip route show table all", "networking/ipv6route": "ip -6 route show",
    "networking/iprule": "ip rule show", "networking/ipv6rule": "ip -6 rule show", "networking/ipneighbour": "ip neighbour",
    "networking/ssanp": "ss -anp", "networking/ssitan": "ss -itan", "networking/sstunlp4": "ss -tunlp4",
    "networking/netstat": "netstat --programs --all --numeric --tcp --udp",
}  # fmt: skip


def sos_name(command: str) -> str:
    return re.sub(r"[^\w\-./]+", "_", command).replace("/", ".")


def on_node(c: Cluster, node: Node) -> dict[str, str]:
    sos = {f"sos_commands/{plugin}/{sos_name(command)}": command for plugin, commands in SOS.items() for command in commands}
    commands = {*sos.values(), *RANCHER.values(), *(command for s in ON_NODES.values() for command in s.commands)}
    output = {command: c.vm.run(node.name, command, check=False) for command in sorted(commands)}

    files = {f"sos/sosreport-{node.name}-2026-01-01-lab/{path}": output[command] for path, command in sos.items()}
    files |= {f"rancher/{node.name}-2026-01-01_00_00_00/{path}": output[command] for path, command in RANCHER.items()}
    for name, spelling in ON_NODES.items():
        typed = (f"root@{node.name}:~# {command.removeprefix('busybox ')}\n{output[command]}" for command in spelling.commands)
        files[f"{name}/nodes/{node.name}/terminal.txt"] = "".join(typed)
    return files


def on_api(c: Cluster) -> dict[str, str]:
    kubectl, first = c.api.kubectl, c.nodes[0].name
    files = {
        f"{name}/cluster/terminal.txt": "".join(f"$ kubectl {command}\n{kubectl(command)}" for command in spelling.commands)
        for name, spelling in ON_API.items()
    }
    sos = f"sos/sosreport-{first}-2026-01-01-lab/sos_commands/kubernetes/cluster-info"
    for command in ["get -o json nodes", *(f"get --all-namespaces=true {kind}" for kind in ("services", "endpoints", "pods"))]:
        files[f"{sos}/{sos_name('kubectl --kubeconfig /etc/kubernetes/admin.conf ' + command)}"] = kubectl(command)
    rancher = f"rancher/{first}-2026-01-01_00_00_00/kubeadm/kubectl"
    files |= {f"{rancher}/{kind}": kubectl(f"get {kind} -A -o wide") for kind in ("nodes", "services", "endpoints", "pods")}
    return files | {f"{rancher}/nodes.json": kubectl("get nodes -o json"), f"{rancher}/nodesdescribe": kubectl("describe nodes")}


def capture(c: Cluster) -> dict[str, str]:
    """One folder for each spelling, and index.json, which says how each is to be compared."""
    # Tools run without -n then find the nodes' names at once, and wait for no name server.
    hosts = "127.0.0.1 localhost\n" + "".join(f"{node.ip} {node.name}\n" for node in c.plan.nodes)
    c.vm.call("write", "", {"/etc/hosts": hosts, "/etc/nsswitch.conf": "hosts: files\n"})

    files = {path: text for part in each(lambda node: on_node(c, node), c.nodes) for path, text in part.items()} | on_api(c)
    index = {name: {"replaces": s.replaces, "lossy": s.lossy} for name, s in (ON_NODES | ON_API).items()}
    index |= {layout: {"replaces": "all", "lossy": True} for layout in ("sos", "rancher")}
    return files | {"index.json": json.dumps(index, indent=2) + "\n"}
