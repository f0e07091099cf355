import { ruleTable } from "../support/rule-table.ts";
import { IPVS, proxyConfig, proxyLog, run } from "./proxy-pastes.ts";

const stray = run(
  "desk",
  "cat init.yaml",
  'apiVersion: kubeadm.k8s.io/v1beta3\nkind: ClusterConfiguration\nkubeProxyArgs: ["--proxy-mode=ipvs"]',
);
const logged = (mode) =>
  proxyLog(
    '00:01 FLAG: --config="/etc/proxy.conf"',
    '00:01 FLAG: --proxy-mode="ipvs"',
    `00:02 Using ${mode} Proxier.`,
  );
const started = (flags) =>
  run(
    "elm",
    "ps -ef | grep kube-proxy",
    `root 812 1 0 08:00 ? 00:00:01 /usr/local/bin/kube-proxy --config=/etc/kube-proxy.yaml ${flags}`,
  );

ruleTable("proxy-setting-ignored", {
  fires: [
    {
      name: "a field stands outside its section",
      input: proxyConfig("mode: ipvs\nstrictARP: true\nipvs:\n  scheduler: rr"),
      mentions: ["strictARP"],
      fix: ["Indent"],
    },
    {
      name: "only the log lists the flags",
      input: logged("iptables"),
      mentions: ["--proxy-mode=ipvs"],
    },
    {
      name: "systemctl status shows the flags",
      input: run(
        "oak",
        "systemctl status kube-proxy",
        "   CGroup: /system.slice/kube-proxy.service\n           └─911 /usr/bin/kube-proxy --config=/etc/proxy.yml --proxy-mode=ipvs",
      ),
      mentions: ["--proxy-mode=ipvs"],
    },
    {
      name: "the DaemonSet is described",
      input: run(
        "desk",
        "kubectl -n kube-system describe ds kube-proxy",
        `Name:           kube-proxy
Selector:       k8s-app=kube-proxy
Desired Number of Nodes Scheduled: 3
Number of Nodes Scheduled with Up-to-date Pods: 3
Pod Template:
  Containers:
   kube-proxy:
    Image:      registry.k8s.io/kube-proxy:v1.27.3
    Command:
      /usr/local/bin/kube-proxy
      --config=/var/lib/kube-proxy/config.conf
      --proxy-mode=ipvs`,
      ),
      mentions: ["--proxy-mode=ipvs"],
    },

    {
      name: "kubeadm has no such field",
      input: stray,
      mentions: ["kubeProxyArgs", "proxy-mode=ipvs"],
      fix: ["mode: ipvs"],
    },
    {
      name: "a flag beside --config",
      input: started("--proxy-mode=ipvs") + proxyConfig('mode: ""'),
      confidence: "confirmed",
    },
    {
      name: "kubeadm warns of a misspelt field",
      input: proxyLog('00:00 error unmarshaling configuration: unknown field "strictArp"'),
      mentions: ["strictArp"],
    },
  ],
  quiet: [
    {
      name: "the paste lost its indentation",
      input: proxyConfig("mode: ipvs\nipvs:\nstrictARP: true"),
    },
    { name: "the logged flag agrees with the running mode", input: logged("ipvs") },
    { name: "flags that still count", input: started("--hostname-override=elm --v=2") },
    { name: "the file agrees with the flag", input: started("--proxy-mode=ipvs") + IPVS },
    { name: "the value is also set in the right place", input: stray + IPVS },
  ],
});
