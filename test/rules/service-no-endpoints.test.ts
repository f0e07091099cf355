import { ruleTable } from "../support/rule-table.ts";
import { endpoints, pods, run, services, WEB, webService } from "./proxy-pastes.ts";

const empty = webService({}) + endpoints("web", "<none>");
const unused = Array.from(
  { length: 5 },
  (_, index) => `old${index} ClusterIP 10.96.8.${index} <none> 80/TCP`,
);

ruleTable("service-no-endpoints", {
  fires: [
    {
      name: "the selector misses the pods",
      input: empty + pods("web-1 10.244.1.5 oak app=website"),
      mentions: ["app=web", "app=website"],
      severity: "error",
    },
    {
      name: "no pod is ready",
      input: empty + pods("web-1 10.244.1.5 oak app=web 0/1"),
      mentions: ["not ready"],
    },
    { name: "the pods were not shown", input: empty, severity: "warning" },
    {
      name: "the endpoints were not shown",
      input: webService({}) + pods("web-1 10.244.1.5 oak app=website"),
      confidence: "likely",
    },
  ],
  leads: [{ name: "the Service was not shown", input: endpoints("web", "<none>") }],
  quiet: [
    { name: "it has an endpoint", input: WEB + endpoints("web", "10.244.1.5:8080") },
    {
      name: "an ExternalName",
      input: services("web ExternalName <none> db.example.org <none>") + endpoints("web", "<none>"),
    },
    {
      name: "its Deployment is scaled to zero",
      input:
        empty +
        run(
          "desk",
          "kubectl -n shop get deploy",
          "NAME   READY   UP-TO-DATE   AVAILABLE   AGE\nweb    0/0     0            0           9d",
        ),
    },
    { name: "a leader lock", input: endpoints("kube-scheduler", "<none>") },
    {
      name: "one idle Service among many",
      input: services(...unused) + endpoints("old1", "<none>"),
    },
  ],
});
