// The console in Chromium, against a server that asks for logins.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { korvet } from "../../support/korvet-server.ts";
import { Program } from "../../support/program.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { addUser, adminTokenOf } from "../../support/secured-server.ts";
import { useConsole } from "./rig.ts";

const rig = useConsole({ KORVET_AUTH: "sasl" });
const MARKUP = `<img src=x onerror=alert(1)><b id="bold">`;
const some = expect.any(String);

async function topicWith(name: string, ...values: unknown[]) {
  await rig.call("POST", "/topics", { name, partitions: 1 });
  for (const value of values) await rig.call("POST", `/topics/${name}/records`, { value });
}

const groupOn = (topic: string, group: string) =>
  rig.call("POST", `/groups/${encodeURIComponent(group)}/reset`, { topics: [topic], to: { kind: "latest" } });

test("a newcomer makes a topic, produces, finds the record, and sees it in the table", async () => {
  const { page, press, follow, fill, see, expectRows } = await rig.openAsAdmin();
  await see("From an event to a table row");
  expect(await page.locator("dt:text-is('Free') + dd").textContent()).toMatch(/^[\d.]+ .iB$/);
  await press("Create topic");
  await fill("Name", "no spaces");
  await press("Create");
  await page.getByRole("alert").waitFor();
  await fill("Name", "page-views");
  await press("Create");
  await see("No records yet");

  await follow("Configs");
  await press("Edit delta.flush.ms");
  await fill("Value", "500");
  await press("Save");
  await expectRows("Configs").toContainEqual([expect.stringContaining("delta.flush.ms"), "500", "Set", "Edit"]);

  await follow("Records");
  const [first, second] = [`{"page":"/home","id":9007199254740993}`, JSON.stringify({ page: MARKUP, id: 2 })];
  for (const [offset, value] of [first, second].entries()) {
    await press("Produce");
    await fill("Value", value);
    await fill("Partition", "0");
    await press("Send");
    await see(`at offset ${offset}`);
  }
  await expectRows("Records").toEqual([
    [some, "0", "1", "null", second],
    [some, "0", "0", "null", first],
  ]);
  await fill("Filter", "/HOME");
  await press("Search");
  await expectRows("Records").toEqual([[some, "0", "0", "null", first]]);
  await press("Open record 0/0");
  expect(await page.locator("dialog pre").textContent()).toBe('{\n  "page": "/home",\n  "id": 9007199254740993\n}');
  await press("Close");

  await follow("See it land in the table");
  await expectRows("Preview").toEqual([
    expect.arrayContaining([MARKUP]),
    expect.arrayContaining(["/home", "9007199254740993"]),
  ]);
  await follow("Its schema and history");
  await follow("Schema");
  await expectRows("Columns").toContainEqual(["id ", "BIGINT"]);
  await press("Query");
  await fill("Statements", "SELECT count(*) FROM page_views; SELECT * FROM missing");
  await press("Run");
  await expectRows("Result").toEqual([["2"]]);
  expect(await page.getByRole("alert").textContent()).toContain("main.default.missing");
  await fill("Statements", "SELECT * FROM range(1000000000)");
  await press("Run");
  await see("1 to 50 of 1,000");
});

test("a reset is previewed, and moves the group only then", async () => {
  const group = `a/b?c=%41#${MARKUP}`;
  await topicWith("orders", "a", "b", "c");
  await groupOn("orders", group);
  const { page, press, follow, fill, expectRows } = await rig.openAsAdmin("/groups");
  const committed = async () =>
    (await rig.call("GET", `/groups/${encodeURIComponent(group)}`)).partitions[0].committedOffset;
  await follow(group);
  await page.getByRole("heading", { name: group }).waitFor();
  await press("Reset offsets");
  await press("Preview");
  await expectRows("Moves").toEqual([["orders", "0", "3", "0", "Reads 3 again"]]);
  await page.getByLabel("Move to").selectOption("offset");
  await fill("Offset", "1");
  await press("Preview");
  await expectRows("Moves").toEqual([["orders", "0", "3", "1", "Reads 2 again"]]);
  expect(await committed()).toBe(3);
  await press("Reset");
  await expectRows("Offsets").toEqual([["orders", "0", "–", "1", "3", "2"]]);
  expect(await committed()).toBe(1);
});

test("records of any kind show as text, in pages, in a tail and in CSV", async () => {
  const schema = JSON.stringify({ type: "record", name: "Note", fields: [{ name: "text", type: "string" }] });
  const registered = await fetch(`${rig.origin}/subjects/odd-value/versions`, {
    method: "POST",
    headers: { Authorization: `Bearer ${adminTokenOf(rig.server)}`, "Content-Type": "application/json" },
    body: JSON.stringify({ schema }),
  });
  const avro = Buffer.from([0, 0, 0, 0, (await registered.json()).id, 4, ...Buffer.from("hi")]);
  const binary = [avro, Buffer.alloc(900_000, 0xfe)].map((bytes) => ({ base64: bytes.toString("base64") }));
  await topicWith("odd", ...binary, `[${"[1],".repeat(200_000)}1]`, "=1+1", ...Array(46).fill("filler"));
  await rig.call("POST", "/topics/odd/records", {
    key: MARKUP,
    value: MARKUP,
    headers: [{ key: MARKUP, value: MARKUP }],
  });

  const { page, press, follow, fill, see, expectRows } = await rig.openAsAdmin("/topics/odd");
  await press("Open record 0/50");
  await expectRows("Headers").toEqual([[MARKUP, MARKUP]]);
  expect(await page.locator("dialog pre").allTextContents()).toEqual([MARKUP, MARKUP]);
  expect(await page.locator("#bold").count()).toBe(0);
  for (const [offset, text] of [
    [1, "0000  fe fe"],
    [2, "characters are shown"],
  ] as const) {
    await press("Close");
    await press(`Open record 0/${offset}`);
    await see(text);
  }
  await page.keyboard.press("Escape");
  await press("Next");
  await expectRows("Records").toEqual([[some, "0", "0", "null", 'Avro {"text":"hi"}']]);

  const [file] = await Promise.all([page.waitForEvent("download"), press("Export CSV")]);
  expect(readFileSync(await file.path(), "utf8")).toContain("'=1+1");

  await page.getByLabel("Start at").selectOption("offset");
  await fill("Offset", "49");
  await press("Search");
  await expectRows("Records").toSatisfy((rows) => rows.map((row) => row[2]).join() === "49,50");
  await page.getByLabel("Start at").selectOption("time");
  await fill("Local time", "2001-01-01T00:00");
  await press("Search");
  await expectRows("Records").toSatisfy((rows) => rows.length === 50 && rows[0][2] === "0");

  await press("Live tail");
  await see("as they come");
  await expectRows("Records").toHaveLength(50);
  await rig.call("POST", "/topics/odd/records", { value: "just now" });
  await expectRows("Records").toSatisfy((rows) => rows[0][4] === "just now" && rows[1][2] === "50");

  await follow("Schemas");
  await follow("odd-value");
  await see('"Note"');
});

test("a user with a password sees what it has rights on, and logging out ends its session", async () => {
  const analyst = await addUser(rig.server, "analyst");
  await Promise.all([topicWith("open", "for all"), topicWith("secret", "for none")]);
  const acl = korvet(["acls", "add", "analyst", "--consumer", "--topic", "open", "--group", "own"], {
    env: rig.server.env,
  });
  expect(await acl.exited, acl.stderr).toBe(0);

  const { page, press, follow, fill, see, expectRows } = await rig.open();
  await press("Use a password instead");
  await fill("User", "analyst");
  await fill("Password", "not this one");
  await press("Log in");
  await see("The user or the password is wrong.");
  await fill("Password", analyst.password);
  await press("Log in");
  await see("Only admins see");
  await follow("Topics");
  await expectRows("Topics").toEqual([["open", "–", "1", "1"]]);
  await follow("open");
  await see("for all");
  await press("Produce");
  await press("Send");
  expect(await page.getByRole("alert").textContent()).toMatch(/authorization failed.*Have an admin allow it/);
  await press("Cancel");
  await page.evaluate("location.hash = '/tables/main.default.secret'");
  await see("GRANT USE CATALOG");
  expect(await page.getByRole("alert").textContent()).toMatch(/^analyst lacks USE CATALOG/);
  await follow("Connect");
  await follow("kcat");
  await press("Copy the kcat snippet");
  await see("Copied");
  expect(await page.evaluate("navigator.clipboard.readText()")).toContain("sasl.username=analyst");

  const kept = await page.evaluate("Object.values({ ...localStorage, ...sessionStorage })");
  expect(kept).toEqual([expect.stringMatching(/^korvet-session\./)]);
  const status = async () =>
    (await fetch(`${rig.origin}/api/v1/whoami`, { headers: { Authorization: `Bearer ${kept[0]}` } })).status;
  expect(await status()).toBe(200);
  await press("Log out");
  await see("Log in to the console");
  expect(await status()).toBe(401);
});

test("a page outlasts the server's absence, and the end of its session", async () => {
  await topicWith("patient", "still here");
  const { page, misdeeds, press, follow, fill, see } = await rig.openAsAdmin("/topics/patient/partitions");
  await see("Add partitions");
  await page.route("**/api/**", (route) => route.abort());
  await follow("Records");
  await see("The server cannot be reached.");
  await page.unrouteAll({ behavior: "wait" });
  await see("still here");
  await page.getByRole("alert").waitFor({ state: "detached" });
  expect(misdeeds.splice(0).filter((misdeed) => !misdeed.includes("net::ERR_FAILED"))).toEqual([]);

  const session = await page.evaluate("sessionStorage['korvet.session']");
  const headers = { Authorization: `Bearer ${session}`, "Content-Type": "application/json" };
  await fetch(`${rig.origin}/session`, { method: "DELETE", headers });
  await page.evaluate("location.hash = '/topics'");
  await see("Your session has ended.");
  await fill("Token", adminTokenOf(rig.server));
  await press("Log in");
  await page.getByRole("heading", { name: "Topics" }).waitFor();
});

test("an admin grants and revokes, and pauses and resumes a pipeline", async () => {
  const folder = scratchFolder();
  onTestFinished(folder.remove);
  writeFileSync(join(folder.path, "one.json"), '{"id":1}\n');
  const text = `source:\n  format: files\n  path: ${folder.path}\nsink:\n  table: main.default.loaded\n`;
  await rig.call("PUT", "/pipelines/loader", { fileName: "loader.yaml", text });
  const { press, follow, fill, see, expectRows } = await rig.openAsAdmin("/pipelines");
  await press("Pause loader");
  await expectRows("Pipelines").toContainEqual(expect.arrayContaining(["main.default.loaded", "paused"]));
  await press("Resume loader");
  await press("Pause loader");

  await follow("Catalog");
  await follow("main");
  await see("Grants on catalog main");
  await press("Grant");
  await fill("User or group", "users");
  await press("Save");
  await expectRows("Grants").toEqual([["users", "USE CATALOG", "Revoke"]]);
  await press("Revoke USE CATALOG from users");
  await see("Owners and admins need no grant");
});

test("the keyboard alone logs in, makes a topic, produces, opens the record and deletes the topic", async () => {
  const { page, see } = await rig.open();
  const { keyboard } = page;
  const focused = () => page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.textContent.trim()");
  async function choose(name: string, key = "Tab") {
    await page
      .getByRole("link", { name, exact: true })
      .or(page.getByRole("button", { name, exact: true }))
      .first()
      .waitFor();
    for (let presses = 0; presses < 40 && (await focused()) !== name; presses++) await keyboard.press(key);
    expect(await focused()).toBe(name);
    expect(await page.evaluate("getComputedStyle(document.activeElement).outlineStyle")).toBe("solid");
    await keyboard.press("Enter");
  }
  async function enter(text: string) {
    await page.locator("input:focus").waitFor();
    await keyboard.insertText(text);
    await keyboard.press("Enter");
  }
  await enter(adminTokenOf(rig.server));
  await choose("Dark theme", "Shift+Tab");
  expect(await page.evaluate("getComputedStyle(document.body).colorScheme")).toBe("dark");
  await choose("Topics", "Shift+Tab");
  await choose("Create topic");
  await enter("typed");
  await choose("Produce");
  await choose("Send");
  await choose("Open record 0/0");
  await see("Download the value");
  await keyboard.press("Escape");
  await expect.poll(focused).toBe("Open record 0/0");
  await choose("Delete", "Shift+Tab");
  await enter("typed");
  await page.getByRole("heading", { name: "Topics" }).waitFor();
  expect((await rig.call("GET", "/topics?search=typed")).total).toBe(0);
});

test("only a terminal gets a link that logs in, and that works once", async () => {
  expect(rig.server.program.stderr).toContain(`Console      ${rig.origin}/\n`);
  const folder = scratchFolder();
  const env = { KORVET_DATA_DIR: folder.path, KORVET_SERVER_PORT: "0", KORVET_HTTP_PORT: "0" };
  const terminal = new Program("script", ["-qc", "exec node dist/cli/main.js serve", "/dev/null"], { env });
  onTestFinished(async () => {
    terminal.child.stdin.write("\x03");
    await terminal.exited;
    folder.remove();
  });
  const link = await terminal.until("its link", () => /Console +(\S+#\/login\/\S+)\s/.exec(terminal.stdout)?.[1]);
  const { page, see } = await rig.open(link);
  await see("All is well");
  expect(page.url()).not.toContain("login");
  await (await rig.open(link)).see("That link has been used");
});

test("a link cannot put SQL in a table's name", async () => {
  const { see } = await rig.openAsAdmin("/tables/main.default.a`;DROP SCHEMA main.default");
  await see("There is no such page");
});

test("the policy stops a script and a request to another origin, and these tests would notice", async () => {
  const { page, misdeeds } = await rig.open();
  await expect(page.evaluate("document.body.innerHTML = '<b>'")).rejects.toThrow(/TrustedHTML/);
  await expect(page.evaluate(`fetch("http://127.0.0.1:${rig.server.port}")`)).rejects.toThrow(/Failed to fetch/);
  await expect.poll(() => misdeeds.join()).toMatch(/Content Security Policy/);
  // One refusal is logged in several messages.
  await page.close();
  misdeeds.length = 0;
});
