import { expect, test } from "vitest";
import { capture } from "../server/support/captures.ts";
import { openPortal, see } from "./portal.ts";

async function openInbox(clusters: Record<string, string[]>) {
  const portal = await openPortal();
  for (const [customer, faulty] of Object.entries(clusters)) {
    await portal.api.ok(
      "POST",
      `/v1/bundles?customer=${customer}&cluster=prod`,
      await capture({ faulty }),
    );
  }
  await portal.signIn();

  const rows = portal.page.getByRole("list", { name: "Issues" }).getByRole("listitem");
  await see(rows);
  return { ...portal, rows };
}

test("filters, search and paging are in the address", async () => {
  const many = Array.from({ length: 30 }, (_, index) => `app${index}`);
  const { page, rows, link, field, text } = await openInbox({ acme: many, globex: ["web"] });
  const count = () => rows.count();
  expect(await count()).toBe(25);

  await link("Next").click();
  await expect.poll(count).toBe(6);
  await link("Previous").click();
  await expect.poll(count).toBe(25);

  await field("Customer").selectOption("globex");
  await expect.poll(count).toBe(1);
  await page.reload();
  await expect.poll(() => field("Customer").inputValue()).toBe("globex");
  await expect.poll(count).toBe(1);

  await field("Search issues").fill("app17");
  await page.keyboard.press("Enter");
  await see(text("No issues match"));
  await field("Customer").selectOption("");
  await expect.poll(count).toBe(1);
  expect(new URL(page.url()).search).toBe("?q=app17");

  await page.goBack();
  await link("Clear the filters").click();
  await expect.poll(count).toBe(25);
  expect(await field("Search issues").inputValue()).toBe("");
  expect(await field("Customer").inputValue()).toBe("");
});

test("issues are triaged in bulk and by keyboard", async () => {
  const portal = await openInbox({ acme: ["web", "cart", "mail"] });
  const { page, api, rows, link, field, button, text, answer } = portal;
  const press = async (keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const [first, second, third] = (await api.get("/v1/issues")).items.map(({ id }) => id);

  await press(["j", "x", "j", "j", "x"]);
  await see(text("2 selected"));
  await press(["r"]);
  await answer({ "How was it fixed?": "Removed the addresses" });
  await expect.poll(() => rows.count()).toBe(1);
  const resolved = await api.get("/v1/issues?status=resolved");
  expect(resolved.items.map(({ id }) => id)).toEqual([first, third]);

  await link("Resolved").click();
  await expect.poll(() => rows.count()).toBe(2);
  await field("Select all").check();
  await button("Reopen").click();
  await see(text("No issue has this status"));

  await link("Unresolved").click();
  await see(rows);
  await press(["j", "j", "j", "k", "Enter"]);
  await page.waitForURL(`/issues/${second}`);

  await button("Assign").click();
  await answer({ Assignee: "on-call" });
  await button("Link a ticket").click();
  await answer({ Ticket: "https://tickets.example/7" });
  await field("Note").fill("Asked for a new capture");
  await button("Add note").click();
  await see(page.getByRole("listitem").getByText("Asked for a new capture"));
  await expect.poll(() => field("Note").inputValue()).toBe("");
  await button("Ignore").click();
  await answer({ "Why is it ignored?": "Being rebuilt", Until: "2099-01-01T12:00" });

  expect(await api.get(`/v1/issues/${second}`)).toMatchObject({
    status: "ignored",
    assignee: "on-call",
    ticket: "https://tickets.example/7",
    ignoredUntil: expect.stringMatching(/^2099-01/),
  });
});

test("a customer's token sees none of the team's pages, and a revoked one is signed out", async () => {
  const { page, api, signIn, visit, link, field, button, text } = await openInbox({
    acme: ["web"],
  });
  const { id, token } = await api.ok("POST", "/v1/tokens", {
    name: "customer",
    scope: "upload",
    customer: "globex",
    cluster: "prod",
  });

  await button("Sign out").click();
  await field("Token").fill("not-a-token");
  await button("Sign in").click();
  await see(page.getByRole("alert").getByText("does not know the token"));

  await signIn(token);
  const menu = page.getByRole("navigation", { name: "Main" }).getByRole("link");
  expect(await menu.allInnerTexts()).toEqual(["Upload", "Bundles", "Rules", "API"]);
  await button("Analyse the example bundle").click();
  await see(page.getByRole("article"));
  expect(await page.locator("main").innerText()).not.toMatch(/acme|other cluster|Issue \d/);

  await visit("/issues");
  await see(text("needs a token with the triage scope"));

  await api.ok("DELETE", `/v1/tokens/${id}`);
  await link("Bundles").click();
  await see(button("Sign in"));
});
