// A rule that only its own team could write, since it rests on a fact about their network.
import { cite, run } from "deadhop/rules";

const KEY = "net.ipv4.tcp_keepalive_time";
const GATEWAY_IDLE_SECONDS = 350;
const WANTED_SECONDS = 300;

/** @type {import("deadhop/rules").Rule} */
export default {
  id: "acme-keepalive-late",
  title: "A node sends TCP keepalives too late for our gateway",
  page: {
    meaning: `Our gateway forgets a connection that is idle for ${GATEWAY_IDLE_SECONDS} seconds. If the first keepalive comes later, the next request on that connection fails.`,
    established: `\`${KEY}\` on the node is ${GATEWAY_IDLE_SECONDS} or more.`,
    wrongWhen: "Programs can set their own keepalive time, and each pod has its own setting.",
    fix: `Set it to ${WANTED_SECONDS}, and keep that in the node's image.`,
  },
  anchor: "the node",
  needs: ["sysctls"],

  // Without this, a capture that lacks the key would count as checked, and an issue as gone.
  cannotTell(snapshot) {
    const isCaptured = snapshot.hosts.every((host) => !host.isNode || host.sysctl(KEY));
    return isCaptured ? undefined : `${KEY} was not captured on every node.`;
  },

  check({ snapshot, reportByNode }) {
    const late = snapshot.hosts.flatMap((host) => {
      const setting = host.sysctl(KEY);
      return setting && Number(setting.value) >= GATEWAY_IDLE_SECONDS ? [{ host, setting }] : [];
    });

    reportByNode(late, ({ host, setting }, all) => ({
      severity: "warning",
      confidence: "likely",
      title: `${host.name} sends keepalives too late for the gateway`,
      summary: `${host.name} waits ${setting.value} seconds, and the gateway forgets an idle connection after ${GATEWAY_IDLE_SECONDS}.`,
      nodes: all.map((each) => each.host.name),
      subjects: [KEY],
      evidence: all.map((each) => cite(each.setting, "seconds until the first keepalive")),
      fix: {
        steps: [
          {
            text: "Send keepalives sooner, and put the same setting in the node's image.",
            command: run`sysctl -w ${`${KEY}=${WANTED_SECONDS}`}`,
            nodes: all.map((each) => each.host.name),
          },
        ],
      },
    }));
  },
};
