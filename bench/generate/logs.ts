import type { Cluster } from "./cluster.ts";
import { hex, seeded } from "./random.ts";

export interface Noise {
  readonly bytes: number;
  /** The share in nodes' syslogs, which must be read. The rest is applications' logs. */
  readonly syslogShare: number;
}

type Writer = (clock: string, number: (below: number) => number) => string;

const SYSLOG_BYTES = 20e6;
/** Most containers say little, and a few fill the kubelet's 10 MB. */
const POD_LOG_BYTES = [2e3, 5e3, 10e3, 20e3, 20e3, 50e3, 100e3, 200e3, 1e6, 10e6];

const POD_LINES: readonly Writer[] = [
  (clock, number) =>
    `2026-03-02T${clock}.${number(1e9)}Z stdout F 10.128.${number(3)}.${number(250)} - - "GET /v1/orders/${number(1e6)} HTTP/1.1" 200 ${number(9000)} "-" "okhttp/4.12.0"`,
  (clock, number) =>
    `2026-03-02T${clock}.${number(1e9)}Z stdout F {"level":"info","msg":"request served","trace":"${number(2 ** 30).toString(16)}","took_ms":${number(400)},"user":${number(1e5)}}`,
];

const SYSLOG_LINES: readonly Writer[] = [
  (clock, number) =>
    `kubelet[150]: I0302 ${clock}.${number(1e6)}     150 reconciler_common.go:251] "operationExecutor.VerifyControllerAttachedVolume started for volume \\"data-${number(1e4)}\\"" pod="tenant-${number(40)}/job-${number(1e5)}"`,
  (clock, number) =>
    `containerd[98]: time="2026-03-02T${clock}.${number(1e9)}Z" level=info msg="StartContainer for \\"${number(2 ** 30).toString(16)}${number(2 ** 30).toString(16)}\\" returns successfully"`,
  (_, number) =>
    `systemd[1]: run-containerd-runc-k8s.io-${number(1e9)}.mount: Deactivated successfully.`,
  (_, number) =>
    `kernel: [${number(1e6)}.${number(1e6)}] cni0: port ${number(99)}(veth${number(1e8)}) entered forwarding state`,
];

/** Logs that tell of no fault, where a copy of each node's /var/log has them. */
export function* logFiles({ captured }: Cluster, noise: Noise): Iterable<[string, string]> {
  const syslogBytes = noise.bytes * noise.syslogShare;
  let written = 0;

  for (let index = 0; written < noise.bytes; index++) {
    const node = captured[index % captured.length]?.name;
    const folder = `nodes/${node}/var/log`;
    const rotation = Math.floor(index / captured.length);
    const isSyslog = written < syslogBytes;

    const path = isSyslog
      ? `${folder}/syslog${rotation > 0 ? `.${rotation}` : ""}`
      : `${folder}/pods/shop_orders-${index}_${hex(String(index), 32)}/app/0.log`;
    const text = isSyslog
      ? log(path, Math.min(SYSLOG_BYTES, syslogBytes - written), SYSLOG_LINES, node)
      : log(path, POD_LOG_BYTES[index % POD_LOG_BYTES.length] ?? 0, POD_LINES);

    written += text.length;
    yield [path, text];
  }
}

function log(seed: string, bytes: number, writers: readonly Writer[], syslogHost?: string): string {
  const random = seeded(seed);
  const number = (below: number): number => Math.floor(random() * below);
  let text = "";

  while (text.length < bytes) {
    const seconds = Math.floor((text.length / bytes) * 3600);
    const clock = `05:${twoDigits(Math.floor(seconds / 60))}:${twoDigits(seconds % 60)}`;
    const prefix = syslogHost ? `Mar  2 ${clock} ${syslogHost} ` : "";
    text += `${prefix}${writers[number(writers.length)]?.(clock, number)}\n`;
  }
  return text;
}

function twoDigits(value: number): string {
  return String(value).padStart(2, "0");
}
