import type { Format } from "../format.ts";
import { ipset } from "./ipset.ts";
import { iptablesList } from "./iptables/list.ts";
import { iptablesSave } from "./iptables/save.ts";
import { nft } from "./nft/format.ts";

export const firewallFormats: readonly Format[] = [iptablesSave, iptablesList, ipset, nft];
