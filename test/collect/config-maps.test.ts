import { text } from "node:stream/consumers";
import { expect, it } from "vitest";
import { load } from "../../src/analysis/index.ts";
import { Bundle } from "../../src/collect/cluster/bundle.ts";
import { captureConfigMaps } from "../../src/collect/cluster/config-maps.ts";
import { memoryInput } from "../../src/intake/index.ts";

const SETTINGS = Array.from({ length: 12 }, (_, at) => `settings-${at}`);

function configMap(name) {
  const data = "data:\n  DB_URL: db:5432\n  GREETING: confidential words\n";
  return `apiVersion: v1\n${data}kind: ConfigMap\nmetadata:\n  name: ${name}\n  namespace: shop\n`;
}

const texts = {};

async function spool(path, bytes) {
  texts[path] = await text(bytes);
  return memoryInput(path, texts[path]);
}

it("asks for ConfigMaps in calls that kubectl does not slow down, and keeps them all, redacted", async () => {
  const calls = [];
  const kubectl = {
    async text(words) {
      const names = words.slice(words.indexOf("--") + 1);
      calls.push(names);
      const found = names.filter((name) => SETTINGS.includes(name));
      return found.map(configMap).join("---\n");
    },
  };
  const bundle = new Bundle(kubectl, spool);
  const configMaps = SETTINGS.map((name) => ({ name, as: "variables" }));
  const pod = { name: "web", namespace: "shop", containers: [{ configMaps }] };
  await captureConfigMaps(bundle, [pod], { status() {} });

  expect(Math.max(...calls.map((names) => names.length))).toBe(5);
  expect(bundle.has("cluster/configmap-kube-system.yaml")).toBe(false);
  expect(texts["cluster/variables/shop.yaml"]).not.toContain("confidential");
  const { main } = await load(bundle.inputs(), {});
  const names = main.facts("config-map").map(({ name }) => name);
  expect(names.toSorted()).toEqual(SETTINGS.toSorted());
});
