import { expect, test } from "vitest";
import { analyzeText } from "../support/analyze.ts";
import { endpointsTable, ipvsadm } from "../support/samples.ts";

const STALE_BACKEND = `$ kubectl -n shop get svc web
NAME   TYPE        CLUSTER-IP   EXTERNAL-IP   PORT(S)   AGE
web    ClusterIP   10.96.4.5    <none>        80/TCP    9d
$ kubectl -n shop get ep web
${endpointsTable({ web: "10.244.1.50:80" })}root@n1:~# ipvsadm -Ln
${ipvsadm({ "10.96.4.5:80": ["10.244.2.60:80"] })}`;

const DEAD_SESSION = `root@lb:~# cat /etc/haproxy/haproxy.cfg
listen api
    mode tcp
    bind *:8443
    timeout client 12h
    timeout server 12h
    server m1 10.5.0.11:6443 check
    server m2 10.5.0.12:6443 check
root@lb:~# cat /var/log/haproxy.log
Mar  3 10:00:01 lb haproxy[7]: Server api/m2 is DOWN, reason: Layer4 timeout, check duration: 2001ms. 1 active and 0 backup servers left. 1 sessions active, 0 requeued, 0 remaining in queue.
root@lb:~# netstat -tnp
tcp        0      0 10.5.0.2:41000      10.5.0.12:6443       ESTABLISHED 7/haproxy
`;

test("a symptom points to its cause, and stands after it", async () => {
  const { findings } = await analyzeText(STALE_BACKEND + DEAD_SESSION);
  expect(findings).toMatchObject([
    { rule: "apiserver-lb-stale-sessions", causedBy: [] },
    { rule: "proxy-stale-backends", causedBy: [findings[0].fingerprint] },
  ]);
});

test("without that cause, the symptom is a root", async () => {
  const { findings } = await analyzeText(STALE_BACKEND);
  expect(findings).toMatchObject([{ rule: "proxy-stale-backends", causedBy: [] }]);
});
