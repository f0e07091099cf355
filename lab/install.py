"""Installs what the lab needs, by package name, on first use."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("DEADHOP_LAB_CACHE", Path.home() / ".cache/deadhop-lab"))
DEBIAN = CACHE / "debian"
INITRAMFS = CACHE / "initramfs.cpio"
UNPACKED = DEBIAN / "packages.txt"  # Written last, so that an installation that was cut short is done again.

# Tools and libraries go on the host, whose root the VM shares.
HOST_PACKAGES = """qemu-system-x86 python3 cpio kmod openssl procps iproute2 ipvsadm iptables nftables ipset conntrack net-tools netcat-openbsd
    liblua5.3-0 libopentracing-c-wrapper0 libglib2.0-0 libnl-genl-3-200 libsnmp40 libssh-gcrypt-4 libreadline8""".split()
# The kernel and the servers are only unpacked, so that nothing starts or boots on the host.
UNPACKED_PACKAGES = ["bird2", "busybox-static", "etcd-server", "haproxy", "keepalived"]
BOOT_MODULES = ["virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay"]


def output(*argv: str | Path, cwd: str | None = None) -> str:
    return subprocess.run(argv, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def kernel() -> Path:
    return next(DEBIAN.glob("boot/vmlinuz-*"))


def kubernetes(version: str) -> Path:
    """The folder that holds one release's programs."""
    prefix = CACHE / f"kubernetes-{version}"
    if not all((prefix / "bin" / name).exists() for name in ("kube-apiserver", "kubectl")):
        shutil.rmtree(prefix, ignore_errors=True)
        packages = [f"kubernetes-{part}={version}" for part in ("server", "client")]
        output("micromamba", "create", "-q", "-y", "-p", prefix, "-c", "conda-forge", *packages)
    return prefix / "bin"


def debian() -> None:
    states = subprocess.run(["dpkg-query", "-Wf", "${Status}\n", *HOST_PACKAGES], capture_output=True, text=True)
    unpacked = UNPACKED.read_text().split() if UNPACKED.exists() else []
    if unpacked == UNPACKED_PACKAGES and states.stdout.count("ok installed") >= len(HOST_PACKAGES):
        return
    output("apt-get", "update")
    output("apt-get", "install", "-y", "--no-install-recommends", *HOST_PACKAGES)
    image = output("apt-cache", "depends", "linux-image-amd64").split("Depends:")[1].split()[0]
    shutil.rmtree(DEBIAN, ignore_errors=True)
    DEBIAN.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        output("apt-get", "download", image, *UNPACKED_PACKAGES, cwd=folder)
        for package in Path(folder).glob("*.deb"):
            output("dpkg", "-x", package, DEBIAN)
    build_initramfs(kernel().name.removeprefix("vmlinuz-"))
    UNPACKED.write_text("\n".join(UNPACKED_PACKAGES))


def build_initramfs(release: str) -> None:
    output("depmod", "-b", DEBIAN, release)
    needed = output("modprobe", "-d", DEBIAN, "-S", release, "-a", "--show-depends", *BOOT_MODULES)
    modules = dict.fromkeys(line.split()[1] for line in needed.splitlines() if line.startswith("insmod"))
    with tempfile.TemporaryDirectory() as folder:
        for name in ("bin", "modules"):
            Path(folder, name).mkdir()
        shutil.copy(DEBIAN / "bin/busybox", f"{folder}/bin")
        shutil.copy(HERE / "guest/init", folder)
        os.chmod(f"{folder}/init", 0o755)
        for order, module in enumerate(modules):
            shutil.copy(module, f"{folder}/modules/{order:02}.ko")
        output("sh", "-c", 'find . | cpio --quiet -o -H newc -O "$0"', INITRAMFS, cwd=folder)
