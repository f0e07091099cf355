import { ruleTable } from "../support/rule-table.ts";
import { IPVS, proxyConfig, proxyLog, run } from "./proxy-pastes.ts";

const stray = run(
  "desk",
  "cat init.yaml",
  'apiVersion: kubeadm.k8s.io/v1beta3\nkind: ClusterConfiguration\nkubeProxyArgs: ["--proxy-mode=ipvs"]',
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
    { name: "flags that still count", input: started("--hostname-override=elm --v=2") },
    { name: "the file agrees with the flag", input: started("--proxy-mode=ipvs") + IPVS },
    { name: "the value is also set in the right place", input: stray + IPVS },
  ],
});
