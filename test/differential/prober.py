"""Listens and connects in several network namespaces, which a Node process cannot enter.

Reads {"listeners": [...], "attempts": [...]} and prints {"sockets": {...}, "results": [...]}.
Each attempt has a source port of its own, by which the listener's view of it is found.
"""

import contextlib
import ctypes
import errno
import json
import os
import socket
import subprocess
import sys
import time

CLONE_NEWNET = 0x40000000
IP_RECVERR, IPV6_RECVERR = 11, 25
TCP_ESTABLISHED = 1
ROUNDS, PAUSE = 8, 0.05  # Longer than the shortened time after which ARP gives up.
UNREACHABLE = (errno.EHOSTUNREACH, errno.ENETUNREACH, errno.EACCES, errno.EINVAL)


def enter(namespace: str) -> None:
    with open(f"/run/netns/{namespace}") as handle:
        if ctypes.CDLL(None, use_errno=True).setns(handle.fileno(), CLONE_NEWNET):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def open_socket(spec: dict) -> socket.socket:
    enter(spec["namespace"])
    ipv6 = ":" in spec["address"]
    kind = socket.SOCK_STREAM if spec["proto"] == "tcp" else socket.SOCK_DGRAM
    icmp = socket.IPPROTO_ICMPV6 if ipv6 else socket.IPPROTO_ICMP
    family = socket.AF_INET6 if ipv6 else socket.AF_INET
    sock = socket.socket(family, kind | socket.SOCK_NONBLOCK, icmp if spec["proto"] == "icmp" else 0)
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    if spec["proto"] == "icmp":  # As ping does, to hear of every error.
        sock.setsockopt(*((socket.IPPROTO_IPV6, IPV6_RECVERR) if ipv6 else (socket.IPPROTO_IP, IP_RECVERR)), 1)
    return sock


def listen(spec: dict) -> socket.socket:
    sock = open_socket(spec)
    sock.bind((spec["address"], spec["port"]))
    if spec["proto"] == "tcp":
        sock.listen(1024)
    return sock


def serve(sock: socket.socket, seen: dict, accepted: list) -> None:
    while True:
        try:
            if sock.type == socket.SOCK_STREAM:
                local, peer = sock.accept()
                accepted.append(local)
            else:
                local, peer = sock, sock.recvfrom(64)[1]
                with contextlib.suppress(OSError):
                    sock.sendto(b"!", peer)
        except BlockingIOError:
            return
        address, port = local.getsockname()[:2]
        seen[peer[1]] = {"backend": f"[{address}]:{port}" if ":" in address else f"{address}:{port}", "source": peer[0]}


def outcome_of(code: int) -> str | None:
    if code == errno.ECONNRESET:  # The handshake's reply arrived, and only a later packet was rejected.
        return "delivered"
    return "refused" if code == errno.ECONNREFUSED else "unreachable" if code in UNREACHABLE else None


def start(spec: dict) -> tuple[socket.socket, str | None]:
    sock = open_socket(spec)
    sock.bind(("", spec["sourcePort"]))
    try:
        sock.connect((spec["address"], spec["port"]))
        if spec["proto"] != "tcp":
            sock.send(bytes([128 if ":" in spec["address"] else 8]) + bytes(7))
    except OSError as error:
        return sock, outcome_of(error.errno)
    return sock, None


def finish(sock: socket.socket) -> str:
    if sock.type == socket.SOCK_DGRAM:
        try:
            sock.recv(64)
            return "delivered"
        except OSError as error:
            return outcome_of(error.errno) or "dropped"
    if sock.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1)[0] == TCP_ESTABLISHED:
        return "delivered"
    return outcome_of(sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)) or "dropped"


def main() -> None:
    plan = json.load(sys.stdin)
    listeners = [listen(spec) for spec in plan["listeners"]]
    sockets = {}
    for namespace in plan["hosts"]:
        enter(namespace)
        sockets[namespace] = subprocess.run(["ss", "-tuna"], capture_output=True, text=True, check=True).stdout

    seen: dict = {}
    accepted: list = []
    attempts = [start(spec) for spec in plan["attempts"]]
    for _ in range(ROUNDS):
        for listener in listeners:
            serve(listener, seen, accepted)
        time.sleep(PAUSE)

    results = [
        {"outcome": early or finish(sock), **seen.get(spec["sourcePort"], {})}
        for spec, (sock, early) in zip(plan["attempts"], attempts)
    ]
    json.dump({"sockets": sockets, "results": results}, sys.stdout)


main()
