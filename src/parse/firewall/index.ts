import type { Format } from "../format.ts";
import { ipset } from "./ipset.ts";
import { iptablesSave } from "./iptables/save.ts";

export const firewallFormats: readonly Format[] = [iptablesSave, ipset];
