import { expect, test } from "vitest";
import { configFormats } from "../../../src/parse/config/index.ts";
import { kubeFormats } from "../../../src/parse/kube/index.ts";
import { addresses, configsOf, factsOf } from "../kube/support.ts";

const formats = [...kubeFormats, ...configFormats];

function formatOf(text) {
  const [first, ...following] = text.split("\n");
  return formats.find((format) => format.starts(first, following));
}

const proxy = (settings, more = {}) => ({ component: "kube-proxy", settings, ...more });

test.each([
  [
    "a k3s install command",
    "curl -sfL https://get.k3s.io | K3S_TOKEN=x sh -s - server \\\n --disable traefik \\\n --kube-proxy-arg proxy-mode=ipvs",
    [
      { component: "k3s", role: "server", whole: true, settings: { disable: "traefik@2" } },
      proxy({ "proxy-mode": "ipvs@3" }, { via: "k3s" }),
    ],
  ],
  [
    "an exported INSTALL_K3S_EXEC",
    'export INSTALL_K3S_EXEC="--no-deploy=servicelb"\ncurl -sfL https://get.k3s.io | K3S_URL=https://a:6443 sh -',
    [{ role: "agent", settings: { disable: "servicelb@1", server: "https://a:6443@2" } }],
  ],
  [
    "k3s's unit",
    "ExecStart=/usr/local/bin/k3s \\\n  server \\\n  '--node-ip' \\\n  '10.0.0.1,fd00::1' \\\n",
    [{ component: "k3s", settings: { "node-ip": "10.0.0.1@4 fd00::1@4" } }],
  ],
  [
    "RKE2's config.yaml",
    "cni: canal\nkube-proxy-arg+:\n  - ipvs-exclude-cidrs=10.0.0.0/27,10.0.1.0/27",
    [
      { component: "rke2", appended: ["kube-proxy-arg"] },
      proxy({ "ipvs-exclude-cidrs": "10.0.0.0/27@3 10.0.1.0/27@3" }),
    ],
  ],
  [
    "the kubelet's drop-in",
    '[Service]\nEnvironment="KUBELET_DNS_ARGS=--cluster-dns=10.96.0.10"\nExecStart=\nExecStart=/usr/bin/kubelet $KUBELET_DNS_ARGS $OTHER',
    [{ component: "kubelet", whole: false, settings: { "cluster-dns": "10.96.0.10@2" } }],
  ],
  [
    "a process list",
    "root  912  0.1  0.4 7444 3900 ?  Ssl  09:01  0:03 /usr/local/bin/kube-proxy --config=/c --v=2",
    [proxy({ config: "/c@1" }, { whole: true })],
  ],
  [
    "kubeadm join",
    "kubeadm join --token abc.def 10.0.0.9:6443",
    [{ component: "kubeadm", settings: { "control-plane-endpoint": "10.0.0.9:6443@1" } }],
  ],
  [
    "a file in a ConfigMap",
    "apiVersion: v1\ndata:\n  config.conf: |-\n    ipvs:\n      excludeCIDRs: null\n    kind: KubeProxyConfiguration\n    mode: ipvs\nkind: ConfigMap\nmetadata:\n  name: kube-proxy",
    [proxy({ "ipvs-exclude-cidrs": "@5", "proxy-mode": "ipvs@7" }, { whole: true })],
  ],
  [
    "a file in a ConfigMap as a wrapped string",
    'apiVersion: v1\ndata:\n  config.conf: "kind: KubeProxyConfiguration\\nclusterCIDR:\n    10.1.0.0/16\\nmode: ipvs\\n"\nkind: ConfigMap\nmetadata:\n  name: kube-proxy',
    [proxy({ "cluster-cidr": "10.1.0.0/16@3", "proxy-mode": "ipvs@4" })],
  ],
  [
    "lines from grep",
    "    clusterCIDR: 10.244.0.0/16\n      strictARP: false\n    mode: ipvs",
    [proxy({ "ipvs-strict-arp": "false@2", "proxy-mode": "ipvs@3" }, { whole: false })],
  ],
  [
    "containers without their pod",
    "containers:\n      - env:\n        - {name: address, value: 10.0.0.40}\n        image: ghcr.io/kube-vip/kube-vip:v0.6.4",
    [{ component: "kube-vip", version: { value: "v0.6.4" }, settings: { address: "10.0.0.40@3" } }],
  ],
  [
    "one variable",
    '    - name: CALICO_IPV4POOL_CIDR\n      value: "10.1.0.0/20"',
    [{ component: "calico", whole: false, settings: { CALICO_IPV4POOL_CIDR: "10.1.0.0/20@2" } }],
  ],
  [
    "Kubespray's variables",
    'kube_proxy_mode: ipvs\nkube_proxy_exclude_cidrs: []\nkube_proxy_scheduler: "{{ x }}"',
    [{ component: "kubespray" }, proxy({ "proxy-mode": "ipvs@1", "ipvs-exclude-cidrs": "@2" })],
  ],
  [
    "KubeKey's Cluster",
    "apiVersion: kubekey.kubesphere.io/v1alpha2\nkind: Cluster\nspec:\n  controlPlaneEndpoint: {internalLoadbalancer: kube-vip, address: 10.0.0.5}",
    [{ component: "kubekey" }, { component: "kube-vip", settings: { address: "10.0.0.5@4" } }],
  ],
  [
    "Calico's Installation",
    "kind: Installation\nspec:\n  calicoNetwork:\n    nodeAddressAutodetectionV4:\n      interface: eth1",
    [{ component: "calico", settings: { IP_AUTODETECTION_METHOD: "interface=eth1@5" } }],
  ],
  [
    "subnet.env",
    "FLANNEL_NETWORK=10.244.0.0/16\nFLANNEL_MTU=1450",
    [{ component: "flannel", settings: { FLANNEL_MTU: "1450@2" } }],
  ],
  [
    "net-conf.json",
    '{\n "Network": "10.244.0.0/16",\n "Backend": {"Type": "vxlan"}\n}',
    [
      {
        component: "flannel",
        settings: { FLANNEL_NETWORK: "10.244.0.0/16@2", backend: "vxlan@3" },
      },
    ],
  ],
  [
    "daemon.json",
    '{"bip": "172.30.0.1/16"}',
    [{ component: "docker", settings: { bip: "172.30.0.1/16@1" } }],
  ],
  [
    "a Corefile",
    ".:53 {\n  forward . 127.0.0.53 {\n  }\n}\ncorp:53 {\n  forward . 10.0.0.2\n}",
    [{ component: "coredns", settings: { forward: "127.0.0.53@2" } }],
  ],
])("reads %s", (_, text, configs) => {
  expect(configsOf(formatOf(text), text)).toMatchObject(configs);
});

test.each([
  "k3s server --token hunter2 --datastore-endpoint mysql://a:hunter2@db --kube-proxy-arg=token=hunter2",
  "token: hunter2\nnode-ip: 10.0.0.1",
  "- name: vip_arp\n  value: 'true'\n- name: bgp_peers\n  value: 10.0.0.1:65000:hunter2",
])("keeps no secret of %j", (text) => {
  const configs = configsOf(formatOf(text), text);
  expect(configs).toHaveLength(1);
  expect(JSON.stringify(configs)).not.toContain("hunter2");
});

test.each([
  "kubeadm init fails on the second node",
  "k3s server crashes at start",
  "kubelet is running",
  "Note: it works",
  "kind: of odd",
  "search the docs first",
])("prose such as %j starts no format", (text) => {
  expect(formatOf(text)).toBeUndefined();
});

test.each([
  ['kubeProxyArgs: ["--proxy-mode=ipvs"]', "kubeProxyArgs"],
  ["kubeProxy:\n  config:\n    mode: ipvs", "kubeProxy"],
])("%j in a ClusterConfiguration is stray", (field, key) => {
  const text = `kind: ClusterConfiguration\n${field}`;
  const [stray] = factsOf("stray-setting", formatOf(text), text);
  expect(stray).toMatchObject({ key, line: 2 });
  expect(stray.intended.get("proxy-mode")[0].value).toBe("ipvs");
  expect(configsOf(formatOf(text), text)).toMatchObject([{ component: "kubeadm" }]);
});

test("a CNI file gives its bridge and subnet", () => {
  const text =
    '{"cniVersion": "0.3.0", "type": "bridge", "bridge": "cni0",\n"ipam": {"subnet": "10.88.0.0/16"}}';
  expect(
    factsOf("cni-config", formatOf(text), text, { file: "/etc/cni/net.d/100-crio.conf" }),
  ).toMatchObject([
    { file: "100-crio.conf", plugins: ["bridge"], bridge: "cni0", subnets: [{ line: 2 }] },
  ]);
});

test("a resolv.conf with the cluster's search list is a pod's", () => {
  const text = "search a.svc.cluster.local svc.cluster.local\nnameserver 10.96.0.10";
  const [resolver] = factsOf("resolver", formatOf(text), text);
  expect(addresses(resolver.nameservers)).toEqual(["10.96.0.10"]);
  expect(resolver.source.inPod).toBe(true);
});

test("/proxyMode gives the running mode", () => {
  const format = formats.find((each) => each.printedBy?.(["curl", "localhost:10249/proxyMode"]));
  expect(configsOf(format, "ipvs⏎")).toMatchObject([
    proxy({ "proxy-mode": "ipvs@1" }, { form: "running" }),
  ]);
});
