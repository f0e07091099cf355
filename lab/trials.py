"""Makes changes to a running cluster and probes it again, so that `lab/score trials` can check deadhop's predictions."""

import json
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable

import kubectl
import probes
from cluster import Cluster
from layouts.flannel import Flannel
from objects import Json
from plan import Node
from scenarios import ByHand

READS_LOGS = re.compile(r"kubectl (-n \S+ )?logs |journalctl ")
STOPS_PROXY = re.compile(r"crictl ps .*kube-proxy.* crictl stop$")
# The step says to wait until kube-proxy has released the addresses.
WAITS_FOR_PROXIES = re.compile(r"ip neigh flush ")
# The step asks for more than its command does: a reboot, or to act on what it prints.
LEADS_TO_MORE = re.compile(r"kubectl (-n \S+ )?(drain|uncordon|describe daemonset) ")


class CannotRun(Exception):
    """A step of a fix that the lab can neither run nor stand in for."""


@dataclass
class Trial:
    """One change. `flags` tell deadhop of it, and `log` says what was done to the cluster."""

    cluster: Cluster
    name: str
    flags: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    log: list[str] = field(default_factory=list)
    restarted_proxies: bool = False

    def say(self, text: str) -> None:
        self.log.append(text)
        print(f"  {self.name}: {text}", flush=True)

    def on_node(self, node: str, command: str) -> None:
        code, _, errors = self.cluster.vm.call("run", node, ["sh", "-c", command], "")
        self.say(f"ran on {node}: {command}" + (f" (exit {code}: {errors.strip()})" if code else ""))

    def kubectl(self, command: str, stdin: str = "") -> None:
        self.cluster.api.kubectl(command.removeprefix("kubectl "), stdin)
        self.say(f"ran: {command}")

    def wait_for_proxies(self) -> None:
        """kube-proxy takes changes in order, so it has taken all once it has programmed a newer Service."""
        c = self.cluster
        c.wait_endpoints()
        c.unprobed.add("markers")
        marker = c.add_service("markers", f"marker-{c.plan.suffix(5)}", c.web.pods)
        c.wait_rules([node for node in c.nodes if node.name in c.proxies], [marker.spec["clusterIP"]])

    def restart_proxies(self, nodes: list[Node]) -> None:
        c = self.cluster
        files = c.api.proxy_files()
        c.mode = re.findall(r'^mode: "?(\w*)', files["/var/lib/kube-proxy/config.conf"], re.MULTILINE)[0] or "iptables"
        # The nodes share these files, and every kube-proxy exits when its configuration is written.
        if c.vm.call("read", list(files)) != list(files.values()):
            c.vm.call("write", "", files)
        for node in nodes:
            c.stop_proxy(node)
            c.start_proxy(node)
        self.restarted_proxies = True
        self.say(f"stood in: restarted kube-proxy on {', '.join(node.name for node in nodes)}")

    def restart_flannel(self, nodes: list[Node]) -> None:
        c = self.cluster
        for node in nodes:
            c.vm.run(node.name, "ip link delete flannel.1", check=False)
            for peer in c.nodes:
                if peer is not node:
                    c.vm.run(node.name, f"ip route delete {peer.pod_ranges[0]}", check=False)
            c.network.overlay(node, kubectl.agent_flag(c, "--iface") or c.plan.nic, {peer.name: peer.ips for peer in c.nodes})
            self.say(f"stood in: laid out flannel's routes again on {node.name}")

    def record(self, case: Path) -> None:
        self.wait_for_proxies()
        if self.restarted_proxies:  # The first sync gives no node ports to an address that it has yet to take off kube-ipvs0.
            self.wait_for_proxies()
        files = self.files | {
            "change.json": json.dumps({"flags": self.flags, "log": self.log}, indent=2) + "\n",
            "probes.jsonl": probes.as_text(probes.measure(self.cluster)),
        }
        folder = case / "trials" / self.name
        folder.mkdir(parents=True)
        for name, text in files.items():
            (folder / name).write_text(text)


def do_step(trial: Trial, step: Json, by_hand: ByHand | None) -> None:
    command, snippet = step.get("command", ""), step.get("snippet", "")

    def stand_in() -> None:
        if not by_hand:
            raise CannotRun(command or step["text"])
        by_hand(step)
        trial.say(f"stood in: {step['text']}")

    if READS_LOGS.match(command) or not (command or step.get("disruptive") or snippet.startswith("apiVersion:")):
        trial.say(f"left out: {command or step['text']}")
    elif command.startswith("kubectl "):
        restarts = kubectl.run(trial.cluster, command, snippet)
        trial.say(f"ran: {command}")
        if restarts.proxies:
            trial.restart_proxies(restarts.proxies)
        if restarts.agents and isinstance(trial.cluster.network, Flannel):
            trial.restart_flannel(restarts.agents)
        elif restarts.agents or LEADS_TO_MORE.match(command):
            stand_in()
    elif STOPS_PROXY.match(command) and step.get("nodes"):
        trial.restart_proxies([node for node in trial.cluster.nodes if node.name in step["nodes"]])
    # The lab has no init system.
    elif command and step.get("nodes") and not command.startswith("systemctl "):
        if WAITS_FOR_PROXIES.match(command):
            trial.wait_for_proxies()
        for node in step["nodes"]:
            trial.on_node(node, command)
    else:
        stand_in()


def try_fixes(cluster: Cluster, case: Path, cli: Path, by_hand: ByHand | None) -> None:
    """Follows the report on the case's capture, as `--fix all` does."""
    done = subprocess.run(["node", cli, "analyze", case / "input", "--format", "json", "--fail-on", "never"], capture_output=True, check=True)
    fixes = [finding["fix"]["steps"] for finding in json.loads(done.stdout)["findings"] if finding["severity"] != "info"]
    if not fixes:
        return
    trial = Trial(cluster, "fix-all", ["--fix", "all"])
    kubectl.add_controllers(cluster)
    try:
        for steps in {json.dumps(steps): steps for steps in fixes}.values():
            for step in steps:
                do_step(trial, step, by_hand)
    except CannotRun as step:
        trial.say(f"not tried, because the lab cannot do this step: {step}")
        return
    if all(line.startswith("left out") for line in trial.log):
        trial.say("not tried, because no step changes anything")
        return
    trial.record(case)


Undo = Callable[[], object]


def node_change(trial: Trial, node: Node, command: str, undo: str) -> Undo:
    trial.flags = ["--run", f"{node.name}={command}"]
    trial.on_node(node.name, command)
    return lambda: trial.cluster.vm.run(node.name, undo)


def new_service(trial: Trial) -> Undo:
    c = trial.cluster
    name, port = c.plan.app_names.pop(), {"name": "http", "port": 81, "targetPort": 8080, "nodePort": next(c.plan.node_ports)}
    spec = {"type": "NodePort", "clusterIP": str(c.plan.service_ranges[0][next(c.service_hosts)]), "selector": c.web.spec["selector"],
            "externalTrafficPolicy": c.plan.rng.choice(["Cluster", "Local"]), "ports": [port]}  # fmt: skip
    manifest = json.dumps({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name, "namespace": c.web.namespace}, "spec": spec})
    trial.flags, trial.files = ["--apply", "service.json"], {"service.json": manifest}
    trial.kubectl("kubectl apply -f -", manifest)
    return lambda: trial.kubectl(f"kubectl -n {c.web.namespace} delete service {name}")


def patched_service(trial: Trial) -> Undo:
    c = trial.cluster
    choices: list[tuple[str, object]] = [("selector", {"app": "none"}), ("externalTrafficPolicy", "Local"), ("externalIPs", next(c.plan.pool))]
    key, value = c.plan.rng.choice(choices)

    def patch(to: object) -> str:
        return f"kubectl -n {c.web.namespace} patch service {c.web.name} -p '{json.dumps({'spec': {key: to}})}'"

    trial.flags = ["--run", patch(value)]
    trial.kubectl(patch(value))
    return lambda: trial.kubectl(patch(c.web.spec.get(key)))


def route(trial: Trial) -> Undo:
    c = trial.cluster
    pod = c.plan.rng.choice(c.probed_pods())
    node = c.plan.rng.choice([node for node in c.nodes if node is not pod.node])
    entry = f"{c.plan.rng.choice(['blackhole', 'unreachable'])} {pod.ips[0]}/32"
    return node_change(trial, node, f"ip route add {entry}", f"ip route delete {entry}")


def firewall_rule(trial: Trial) -> Undo:
    rng = trial.cluster.plan.rng
    match = rng.choice(["FORWARD -p tcp --dport 8080", "INPUT -p tcp --dport 10250", "OUTPUT -p udp --dport 53"])
    rule = f"{match} -j {rng.choice(['DROP', 'REJECT'])}"
    return node_change(trial, rng.choice(trial.cluster.nodes), f"iptables -I {rule}", f"iptables -D {rule}")


def sysctl(trial: Trial) -> Undo:
    rng = trial.cluster.plan.rng
    key = rng.choice(["net.ipv4.ip_forward", "net.bridge.bridge-nf-call-iptables"])
    return node_change(trial, rng.choice(trial.cluster.nodes), f"sysctl -w {key}=0", f"sysctl -w {key}=1")


def mode(trial: Trial) -> None:
    c = trial.cluster
    other = "nftables" if c.mode != "nftables" and c.plan.minor >= 31 else "ipvs" if c.mode == "iptables" else "iptables"
    kubectl.add_controllers(c)
    for command in ("edit configmap kube-proxy", "rollout restart daemonset kube-proxy"):
        do_step(trial, {"command": f"kubectl -n kube-system {command}", "snippet": f"mode: {other}"}, None)
    trial.flags = ["--apply", "kube-proxy.yaml"]
    trial.files = {"kube-proxy.yaml": c.api.kubectl("-n kube-system get configmap kube-proxy -o yaml")}


def try_changes(cluster: Cluster, case: Path) -> None:
    """Each change is undone before the next, so all are predicted from the one capture. The change of mode comes last."""
    for change in (route, firewall_rule, sysctl, new_service, patched_service, mode):
        trial = Trial(cluster, change.__name__.replace("_", "-"))
        undo = change(trial)
        trial.record(case)
        if undo:
            undo()
