"""Runs a fix's kubectl command word for word against the apiserver, and stands in for the kubelets and controllers behind it."""

import json
import os
import re
import subprocess
from dataclasses import dataclass

import install
import objects
from cluster import Cluster
from objects import Json
from plan import LATEST, Node

DAEMON_SETS = "/apis/apps/v1/daemonsets"


@dataclass
class Restarts:
    """The nodes whose kube-proxy, and whose plugin, a command would have restarted."""

    proxies: list[Node]
    agents: list[Node]


def path_of(pod: Json) -> str:
    return "namespaces/{namespace}/pods/{name}".format(**pod["metadata"])


def add_controllers(c: Cluster) -> None:
    """kubeadm made kube-proxy's DaemonSet. This adds the plugin's, and gives each pod the owner that `kubectl drain` asks for."""
    agent = c.network.agent
    template = {"metadata": {"labels": agent.labels},
                "spec": {"containers": [objects.container(agent.name.removesuffix("-ds"), agent.image, agent.env)]}}  # fmt: skip
    body = {"metadata": {"name": agent.name}, "spec": {"selector": {"matchLabels": agent.labels}, "template": template}}
    c.api.request("POST", f"/apis/apps/v1/namespaces/{agent.namespace}/daemonsets", body)
    for pod in c.api.request("GET", "pods")["items"]:
        name = pod["metadata"]["name"].rpartition("-")[0]
        kind = "DaemonSet" if name in (agent.name, "kube-proxy") else "ReplicaSet"
        owner = {"apiVersion": "apps/v1", "kind": kind, "name": name, "uid": name, "controller": True}
        c.api.request("PATCH", path_of(pod), {"metadata": {"ownerReferences": [owner]}})


def edited(live: Json, snippet: str) -> Json:
    """What a person makes of the object in `kubectl edit`, following the step."""
    if live["kind"] == "Service":
        del live["spec"]["externalIPs"]
    elif live["kind"] == "DaemonSet":
        live["spec"]["template"]["spec"]["containers"][0].setdefault("args", []).append(snippet.removeprefix("- "))
    else:
        line = snippet.splitlines()[-1]
        with_items = rf"^{re.escape(line.partition(':')[0])}:.*(\n *- .*)*"
        live["data"]["config.conf"], count = re.subn(with_items, line, live["data"]["config.conf"], flags=re.MULTILINE)
        if count != 1:
            raise RuntimeError(f"config.conf has {count} places for: {snippet}")
    return live


def run(c: Cluster, command: str, snippet: str = "") -> Restarts:
    api, saved = c.api, c.api.dir / "edited.json"
    if " edit " in command:
        live = json.loads(api.kubectl(command.removeprefix("kubectl ").replace("edit ", "get ", 1) + " -o json"))
        saved.write_text(json.dumps(edited(live, snippet)))

    before = generations(c)
    environment = {"PATH": f"{install.kubernetes(LATEST)}:{os.defpath}", "HOME": str(api.dir),
                   "KUBECONFIG": str(api.dir / "admin.conf"), "KUBE_EDITOR": f"cp {saved}"}  # fmt: skip
    process = subprocess.Popen(["timeout", str(c.patience), "sh", "-c", command], env=environment, stdout=subprocess.DEVNULL)
    ended: list[Json] = []
    while process.poll() is None:
        ended += end_pods(c)
    if process.returncode:
        raise RuntimeError(f"{command}: exit {process.returncode}")
    for pod in ended:
        bring_back(c, pod)

    after = generations(c)

    def restarted(name: str) -> list[Node]:
        own = [pod["spec"]["nodeName"] for pod in ended if pod["metadata"]["ownerReferences"][0]["name"] == name]
        return [node for node in c.nodes if node.name in own or before[name] != after[name]]

    return Restarts(restarted("kube-proxy"), restarted(c.network.agent.name))


def generations(c: Cluster) -> dict[str, int]:
    return {each["metadata"]["name"]: each["metadata"]["generation"] for each in c.api.request("GET", DAEMON_SETS)["items"]}


def end_pods(c: Cluster) -> list[Json]:
    """As a kubelet does once a deleted pod has stopped. kubectl waits for that."""
    pods = [pod for pod in c.api.request("GET", "pods")["items"] if "deletionTimestamp" in pod["metadata"]]
    for pod in pods:
        c.api.request("DELETE", f"{path_of(pod)}?gracePeriodSeconds=0")
    return pods


def bring_back(c: Cluster, pod: Json) -> None:
    """With its name, node and address, so that the probes before and after can be compared."""
    metadata = {key: pod["metadata"][key] for key in ("name", "labels", "ownerReferences")}
    c.create(pod["metadata"]["namespace"], "pods", {"metadata": metadata, "spec": pod["spec"]})
    c.api.request("PATCH", f"{path_of(pod)}/status", {"status": pod["status"]})


def agent_flag(c: Cluster, flag: str) -> str | None:
    """A flag's value in the plugin's DaemonSet, as its next pod would get it."""
    daemon_set = next(each for each in c.api.request("GET", DAEMON_SETS)["items"] if each["metadata"]["name"] == c.network.agent.name)
    flags = daemon_set["spec"]["template"]["spec"]["containers"][0].get("args", [])
    return dict(each.split("=", 1) for each in flags).get(flag)
