"""Runs deadhop's collector on a cluster's nodes, with --ssh, as an operator would."""

import base64

import install
from cluster import Cluster

SCRIPT = install.HERE.parent / "src/collect/collect.sh"
# The nodes share one file system and one process table, so each gets a root and a `ps` of its own.
SSH = """#!/bin/sh
shift 4
export NODE=$1 DEADHOP_ROOT=/tmp/roots/$1 PATH=/tmp/collector/bin:$PATH
exec nsenter --net=/run/netns/$1 unshare --uts sh -c 'hostname "$NODE" && exec sh -c "$0"' "$2"
"""
PS = """#!/bin/sh
exec /usr/bin/ps -fww -p "$(ip netns pids "$NODE" | paste -sd,)"
"""
USUAL_PLACES = {
    "haproxy.cfg": "etc/haproxy/haproxy.cfg",
    "haproxy.log": "var/log/haproxy.log",
    "keepalived.conf": "etc/keepalived/keepalived.conf",
    "kube-vip.yaml": "etc/kubernetes/manifests/kube-vip.yaml",
}


def lay_out(c: Cluster) -> None:
    """Put each node's files where a real node has them."""
    files = {"/tmp/collector/collect.sh": SCRIPT.read_text(), "/tmp/collector/ssh": SSH, "/tmp/collector/bin/ps": PS}
    kubeconfig = c.vm.call("read", ["/var/lib/kube-proxy/kubeconfig.conf"])[0]
    for node in c.nodes:
        root = f"/tmp/roots/{node.name}"
        log = c.vm.run("", f"cat /tmp/kube-proxy-{node.name}.log")
        files[f"{root}/var/log/containers/kube-proxy-lab_kube-system_kube-proxy-0.log"] = log
        files |= {f"{root}/{place}": c.files[path] for name, place in USUAL_PLACES.items() if (path := f"nodes/{node.name}/{name}") in c.files}
        if node.control_plane:
            files[f"{root}/etc/kubernetes/admin.conf"] = kubeconfig

    c.vm.run("", "rm -rf /tmp/roots /tmp/collector")
    c.vm.call("write", "", files)
    c.vm.run("", "chmod +x /tmp/collector/ssh /tmp/collector/bin/ps")
    c.vm.run("", f"ln -s /opt/cache/kubernetes-{c.plan.version}/bin/kubectl /tmp/collector/bin/kubectl")
    for node in c.nodes:
        c.vm.run("", f"ln -s /proc /sys /lib /tmp/roots/{node.name}/")


def run(c: Cluster) -> bytes:
    """The collector's bundle. Fails if collecting loaded a kernel module."""

    def modules() -> set[str]:
        return {line.split()[0] for line in c.vm.run("", "cat /proc/modules").splitlines()}

    lay_out(c)
    before, hosts = modules(), " ".join(node.name for node in c.nodes)
    c.vm.run("", f"env DEADHOP_SSH=/tmp/collector/ssh sh /tmp/collector/collect.sh -o /tmp/collector/out --timeout 90 --ssh {hosts}")
    if loaded := modules() - before:
        raise RuntimeError(f"the collector loaded {sorted(loaded)}")
    return base64.b64decode(c.vm.run("", "base64 /tmp/collector/out"))
