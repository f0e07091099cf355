import type { Format } from "../format.ts";
import { haproxyFormat } from "./haproxy.ts";
import { haproxyStatsFormat } from "./haproxy-stats.ts";
import { keepalivedFormat } from "./keepalived.ts";
import { nginxFormat } from "./nginx.ts";

export const balancerFormats: readonly Format[] = [
  haproxyFormat,
  haproxyStatsFormat,
  keepalivedFormat,
  nginxFormat,
];
