import fc from "fast-check";
import { expect, test } from "vitest";
import { allow, deny } from "../../test/support/acls.ts";
import { MemoryTables } from "../../test/support/memory-tables.ts";
import { memoryUsers } from "../../test/support/users.ts";
import type { Acl } from "../base/acl.ts";
import { THE_ADMIN } from "../base/caller.ts";
import { MAX_ACLS } from "./acls.ts";

const HERE = "192.0.2.1";

async function setUp(tables = new MemoryTables(), isEnforced = true) {
  const people = await memoryUsers({ tables });
  const { users } = people;
  const acls = await people.openAcls(isEnforced);
  if (!users.named("loader")) await people.add("loader", "engineers");
  const rights = (host = HERE) => acls.rightsOf(users.named("loader"), host);
  return {
    ...people,
    acls,
    tables,
    rights,
    add: (name: string, ...groups: string[]) => people.add(name, ...groups),
    create: (...list: Acl[]) => acls.create(acls.rightsOf(THE_ADMIN, HERE), list),
    reads: (topic: string, host = HERE) => rights(host).may("Read", "Topic", topic),
  };
}

test("a check agrees with a reading of every ACL, after any creations and deletions", async () => {
  const { acls, rights } = await setUp();
  const names = ["a", "ab", "abc", "b"];
  const operations = ["Read", "Write", "Create", "Describe", "DescribeConfigs", "AlterConfigs"] as const;
  const implying = { Describe: ["Read", "Write"], DescribeConfigs: ["AlterConfigs"] };
  const anyAcl = fc
    .tuple(
      fc.constantFrom(allow, allow, deny),
      fc.constantFrom("loader", "User:*", "Group:engineers", "Group:users", "analyst", "Group:analysts"),
      fc.constantFrom("All" as const, ...operations),
      fc.constantFrom("Topic" as const, "Topic" as const, "Group" as const),
      fc.constantFrom("*", ...names, ...names.map((name) => `${name}*`)),
      fc.constantFrom("*", HERE, "192.0.2.2"),
    )
    .map(([make, ...fields]) => make(...fields));
  const property = fc.asyncProperty(
    fc.array(anyAcl, { maxLength: 30, size: "max" }),
    fc.nat(10),
    async (made, goneCount) => {
      await acls.delete(undefined, [{}]);
      await acls.create(undefined, made);
      await acls.delete(undefined, made.slice(0, goneCount));
      const gone = made.slice(0, goneCount).map((acl) => JSON.stringify(acl));
      const mine = made.filter(
        (acl) =>
          !gone.includes(JSON.stringify(acl)) &&
          acl.resourceType === "Topic" &&
          !acl.principal.includes("analyst") &&
          acl.host !== "192.0.2.2",
      );
      const isAllowed = (operation: string, name: string) => {
        const bearing = mine.filter(({ patternType, resourceName }) =>
          patternType === "Prefixed" ? name.startsWith(resourceName) : [name, "*"].includes(resourceName),
        );
        const says = (permission: string, ...said: string[]) =>
          bearing.some((acl) => acl.permission === permission && ["All", ...said].includes(acl.operation));
        return !says("Deny", operation) && says("Allow", operation, ...(implying[operation] ?? []));
      };
      const cases = operations.flatMap((operation) => names.map((name) => [operation, name] as const));
      expect(cases.filter(([operation, name]) => rights().may(operation, "Topic", name))).toEqual(
        cases.filter((each) => isAllowed(...each)),
      );
      const everyKindOfName = ["", ...names].flatMap((name) => [name, `${name}z`]);
      expect(rights().mayOnSome("Write", "Topic")).toBe(everyKindOfName.some((name) => isAllowed("Write", name)));
    },
  );
  await fc.assert(property, { numRuns: 150 });
});

test("no denial binds an admin, or anyone where ACLs are not enforced", async () => {
  const { acls, create, add, tables, reads } = await setUp();
  await create(deny("User:*", "All", "Topic", "*"));
  expect(acls.rightsOf(await add("operator", "admins"), HERE).may("Read", "Topic", "t")).toBe(true);
  expect([reads("t"), (await setUp(tables, false)).reads("t")]).toEqual([false, true]);
});

test("a denial holds however its user or its address is spelt", async () => {
  const { acls, create, reads } = await setUp();
  await create(allow("loader", "Read", "Topic", "*"), deny("user:Loader", "Read", "Topic", "a"));
  await create(
    deny("loader", "Read", "Topic", "b", "2001:DB8:0:0:0:0:0:1"),
    deny("loader", "Read", "Topic", "c", HERE),
  );
  expect([reads("a"), reads("b", "2001:db8::1"), reads("c", `::ffff:${HERE}`), reads("b")]).toEqual([
    false,
    false,
    false,
    true,
  ]);
  expect(acls.find({ principal: "User:LOADER", host: "2001:db8:0::1" })).toHaveLength(1);
});

test.each([
  [{ principal: "loader" }, /must be User:NAME/],
  [{ principal: "User:CN=loader,O=shop" }, /its CN alone/],
  [{ principal: "Group:*" }, /must be User:NAME/],
  [{ principal: "User:engineers" }, /write Group:engineers/],
  [{ principal: "Group:loader" }, /write User:loader/],
  [{ host: "192.0.2.0/24" }, /one IP address/],
  [{ resourceName: "" }, /is empty/],
  [{ resourceName: "x".repeat(513) }, /at most 512/],
  [{ resourceType: "Cluster" }, /kafka-cluster/],
  [{ resourceName: "*", patternType: "Prefixed" }, /no star/],
  [{ resourceName: "orders*" }, /no star/],
] as const)("an ACL that could never match is refused, and its neighbour is kept: %j", async (fields, message) => {
  const { acls, create } = await setUp();
  const good = allow("loader", "Read", "Topic", "t");
  expect(await create({ ...good, ...fields }, good)).toMatchObject([
    { error: "INVALID_REQUEST", message: expect.stringMatching(message) },
    undefined,
  ]);
  expect(acls.find({})).toEqual([good]);
});

test("ACLs outlast a restart, but not their user or group", async () => {
  const { create, tables } = await setUp();
  const everyones = allow("User:*", "Read", "Topic", "c");
  await create(allow("loader", "Read", "Topic", "a"), allow("Group:engineers", "Read", "Topic", "b"), everyones);
  const { acls, users, add, reads } = await setUp(tables);
  expect([reads("a"), reads("b")]).toEqual([true, true]);
  await users.remove(THE_ADMIN, "user", "loader");
  await users.remove(THE_ADMIN, "group", "engineers");
  await add("loader", "engineers");
  expect([reads("a"), reads("b"), acls.find({})]).toEqual([false, false, [everyones]]);
});

test("after a change of unknown outcome, the next one starts from what the store has", async () => {
  const { acls, create, tables, reads } = await setUp();
  tables.failNext("commit", "unknown", { lands: true });
  await expect(create(allow("loader", "Read", "Topic", "t"))).rejects.toThrow(/Injected/);
  expect(await acls.delete(undefined, [{}])).toMatchObject([[{ resourceName: "t" }]]);
  expect([reads("t"), [...tables.records("acls").keys()]]).toEqual([false, ["#revision"]]);
});

test("an ACL past the limit is refused, and one that is there already is not", async () => {
  const tables = new MemoryTables();
  const filler = (at: number) => JSON.stringify(allow("loader", "Read", "Topic", `t${at}`));
  for (let at = 1; at < MAX_ACLS; at++) tables.records("acls").set(`${at}`, filler(at));
  const { create } = await setUp(tables);
  const [last, extra] = [allow("loader", "Read", "Topic", "last"), allow("loader", "Read", "Topic", "extra")];
  expect(await create(last, extra, last)).toMatchObject([undefined, { error: "POLICY_VIOLATION" }, undefined]);
});

test("changes and denials are audited, and silent questions are not", async () => {
  const { acls, create, rights, events } = await setUp();
  events.length = 0;
  await create(allow("loader", "Read", "Topic", "ord*"));
  const mine = rights();
  mine.may("Write", "Topic", "orders");
  for (const _partition of [0, 1]) mine.denial("DescribeConfigs", "Topic", "orders");
  await acls.delete(mine, [{}]);
  const acl = {
    resource: "topic:ord",
    detail: "Allow Read for User:loader from * (Prefixed)",
    outcome: "allowed",
    client: HERE,
  };
  expect(events).toEqual([
    { action: "acl.create", user: "admin", ...acl },
    { action: "topic.describe-configs", user: "loader", outcome: "denied", client: HERE, resource: "topic:orders" },
    { action: "acl.delete", user: "loader", ...acl },
  ]);
});
