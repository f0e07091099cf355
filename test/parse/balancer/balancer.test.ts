import { describe, expect, it } from "vitest";
import { parseIp } from "../../../src/net/ip.ts";
import { haproxyFormat } from "../../../src/parse/balancer/haproxy.ts";
import { haproxyStatsFormat } from "../../../src/parse/balancer/haproxy-stats.ts";
import { keepalivedFormat } from "../../../src/parse/balancer/keepalived.ts";
import { nginxFormat } from "../../../src/parse/balancer/nginx.ts";
import { parseWith } from "../../support/parse.ts";

describe("haproxy.cfg", () => {
  it("inherits from defaults, the frontend and the default-server above", () => {
    const { facts } = parseWith(
      haproxyFormat,
      `defaults
  timeout client 2h
  timeout server 1d
  default-server check
frontend api
  bind :8443,[fd00::9]:8443
  default_backend servers
backend servers
  server early 10.1.0.1:6443 # on-marked-down shutdown-sessions
  default-server on-marked-down shutdown-sessions
  server late cp2.example:6443 no-check`,
    );

    expect(facts).toMatchObject([
      {
        name: "servers",
        idleSeconds: { value: 7200, line: 2 },
        listens: [{ port: 8443 }, { ip: parseIp("fd00::9"), port: 8443 }],
        servers: [
          { ip: parseIp("10.1.0.1"), checked: true, closesSessionsWhenDown: false, line: 9 },
          { host: "cp2.example", port: 6443, checked: false, closesSessionsWhenDown: true },
        ],
      },
    ]);
  });

  it("reads server lines pasted alone", () => {
    const line = "    server m1 10.1.0.1:6443 check";
    expect(haproxyFormat.starts(line, [])).toBe(true);
    expect(parseWith(haproxyFormat, line).facts).toMatchObject([{ servers: [{ name: "m1" }] }]);
  });

  it("does not take prose for a section", () => {
    expect(haproxyFormat.starts("backend pods", ["are all running"])).toBe(false);
  });

  it("finds the servers that show stat calls down", () => {
    const text = "# pxname,svname,scur,status\napi,m1,4,UP\napi,m2,3,DOWN\napi,BACKEND,7,DOWN";
    expect(parseWith(haproxyStatsFormat, text).facts).toMatchObject([
      { id: "haproxy-server-down", name: "api/m2" },
      { id: "haproxy-sessions-open", name: "api/m2", text: "3" },
    ]);
  });
});

it("reads keepalived's addresses and virtual servers, wherever the braces stand", () => {
  const { facts } = parseWith(
    keepalivedFormat,
    `vrrp_instance one {
  interface eth1
  virtual_ipaddress { 10.1.0.9/24 }
}
! virtual_server 10.1.0.8 80 {
virtual_server fd00::9 53
{
  protocol UDP
  real_server fd00::2 5353 {
    MISC_CHECK { misc_path /bin/true }
  }
}`,
  );

  expect(facts).toMatchObject([
    { kind: "floating-address", ip: parseIp("10.1.0.9"), device: "eth1", line: 3 },
    {
      protocol: "udp",
      listens: [{ ip: parseIp("fd00::9"), port: 53, line: 6 }],
      servers: [{ port: 5353, checked: true }],
    },
  ]);
});

it("reads nginx's stream upstreams, and not those of http", () => {
  const { facts } = parseWith(
    nginxFormat,
    `http { upstream web { server 10.1.0.7:80; } }
stream {
  upstream api {
    server 10.1.0.1:6443 max_fails=2;
  }
  server { listen 6443; proxy_pass api; proxy_timeout 24h; }
}`,
  );

  expect(facts).toMatchObject([
    {
      name: "api",
      listens: [{ port: 6443 }],
      servers: [{ line: 4 }],
      idleSeconds: { value: 86_400 },
    },
  ]);
});
