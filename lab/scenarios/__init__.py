"""The scenario registry. Each module of this package adds its scenarios on import."""

from dataclasses import dataclass, field
from typing import Any, Callable

from cluster import Cluster
from objects import Json
from plan import Needs, Node


@dataclass
class Evidence:
    files: dict[str, str]
    probes: list[Json]

    def outcomes(self, origin: str = "", to: str = "", via: str = "") -> set[str]:
        """The outcomes of the probes whose fields begin so."""
        chosen = [p for p in self.probes if p["from"].startswith(origin) and p["to"].startswith(to) and via in ("", p.get("via"))]
        assert chosen, f"no probe from {origin!r} to {to!r}"
        return {outcome for probe in chosen for outcome in probe.get("outcomes", [probe["outcome"]])}

    def works(self, origin: str = "", to: str = "", via: str = "") -> bool:
        return self.outcomes(origin, to, via) == {"delivered"}

    def fails(self, origin: str = "", to: str = "", via: str = "") -> bool:
        return "delivered" not in self.outcomes(origin, to, via)

    def file(self, node: Node, name: str) -> str:
        return self.files[f"nodes/{node.name}/{name}"]


ByHand = Callable[[Json], object]


@dataclass
class Expect:
    about: str
    seen: Callable[[Evidence], bool]  # A case is written only if its evidence bears the story out.
    must: list[Json] = field(default_factory=list)
    may: list[str] = field(default_factory=list)
    must_not: list[str] = field(default_factory=list)
    archive: bool = False  # Pack the input as one .tar.gz.
    repair: Callable[[], None] | None = None  # Cures the fault in the running cluster, for --repair.
    by_hand: ByHand | None = None  # Does a step of the report's fix that needs a person, a plugin or an init system.


Scenario = Callable[[Cluster], Expect]
SCENARIOS: dict[str, tuple[Needs, Scenario]] = {}


def scenario(name: str = "", **needs: Any) -> Callable[[Scenario], Scenario]:
    def register(function: Scenario) -> Scenario:
        SCENARIOS[name or function.__name__.replace("_", "-")] = Needs(**needs), function
        return function

    return register


def finding(rule: str, *mentions: object, node: Node | None = None) -> Json:
    where = {"node": node.name} if node else {}
    return {"rule": rule} | where | ({"mentions": [str(mention) for mention in mentions]} if mentions else {})


def sound(cluster: Cluster, evidence: Evidence) -> bool:
    """Every node and pod reaches DNS, the application, the apiserver and every kubelet."""
    addresses = [f"{cluster.dns.spec['clusterIP']}:53", f"{cluster.web.spec['clusterIP']}:80", f"{cluster.plan.service_ranges[0][1]}:443"]
    addresses += [f"{node.ip}:10250" for node in cluster.nodes]
    return all(evidence.works(origin, to) for origin in ("node:", "pod:") for to in addresses)


def cut_off(c: Cluster, e: Evidence, origin: Node, destination: Node) -> bool:
    """A pod of one node cannot reach a pod of the other."""
    source = next(pod for pod in c.probing_pods() if pod.node is origin)
    return e.fails(f"pod:{source.key}", f"{next(pod for pod in c.probed_pods() if pod.node is destination).ips[0]}:")
