import { getPods, ran } from "../support/pastes.ts";
import { ruleTable } from "../support/rule-table.ts";
import { kubectl } from "./network-samples.ts";

const pods = (status: string) =>
  getPods([`kube-system coredns-6d9f7c5b44-x7k2p 10.60.0.3 rack-1 ${status}`]);
const log = (line: string) => ran("kubectl -n kube-system logs coredns-6d9f7c5b44-x7k2p", line);
const stub = ran("cat /etc/resolv.conf", "nameserver 127.0.0.53\noptions edns0", "rack-1");
const kubelet = (path: string) =>
  ran(
    "cat /var/lib/kubelet/config.yaml",
    `apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nresolvConf: ${path}`,
    "rack-1",
  );
const corefile = (target: string) =>
  ran("cat Corefile", `.:53 {\n    forward . ${target}\n    loop\n}`);

ruleTable("dns-forward-loop", {
  fires: [
    {
      name: "the plugin's message",
      input: log('[FATAL] plugin/loop: Loop (127.0.0.1:40211 -> :53) detected for zone "."') + stub,
      mentions: ["127.0.0.53"],
      fix: ["/run/systemd/resolve/resolv.conf"],
      confidence: "confirmed",
    },
    {
      name: "its older wording",
      input: log(
        '2019/03/04 11:02:17 [FATAL] plugin/loop: Seen "HINFO IN 1.2." more than twice, loop detected',
      ),
    },
    {
      name: "an upstream that forwards back",
      input: log('[FATAL] plugin/loop: Loop (172.30.0.2:40211 -> :53) detected for zone "."'),
      mentions: ["172.30.0.2"],
      fix: ["configmap coredns"],
    },
    {
      name: "crashes, with the stub handed over",
      input: pods("CrashLoopBackOff") + stub + kubelet("/etc/resolv.conf"),
      confidence: "likely",
    },
    { name: "a Corefile that names loopback", input: corefile("127.0.0.1") },
    {
      name: "the Corefile through jsonpath",
      input: kubectl(
        "-n kube-system get cm coredns -o jsonpath={.data.Corefile}",
        ".:53 {",
        "    forward . 127.0.0.1",
        "}",
      ),
    },
    {
      name: "quoted by someone who thanks the reader",
      input:
        'Thanks for your help. The log says "plugin/loop: Loop (127.0.0.1:55953 -> :53) detected".\n',
    },
  ],
  leads: [{ name: "crashes and the stub", input: pods("CrashLoopBackOff") + stub }],
  quiet: [
    { name: "the stub with healthy pods", input: pods("Running") + stub },
    {
      name: "the kubelet hands over another file",
      input: pods("CrashLoopBackOff") + stub + kubelet("/run/systemd/resolve/resolv.conf"),
    },
    { name: "a sidecar on another port", input: corefile("127.0.0.1:5353") },
  ],
});
