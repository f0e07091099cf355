import type { Format } from "../format.ts";
import { commandFormat } from "./command-format.ts";
import {
  cniListingFormat,
  corefileFormat,
  flannelSubnetFormat,
  proxyModeFormat,
  resolverFormat,
  serviceLbEnvironmentFormat,
} from "./small-files.ts";

export const configFormats: readonly Format[] = [
  commandFormat,
  resolverFormat,
  flannelSubnetFormat,
  corefileFormat,
  cniListingFormat,
  proxyModeFormat,
  serviceLbEnvironmentFormat,
];
