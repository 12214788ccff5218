import * as z from "zod/mini";
import type { LoginThrottle } from "../auth/directory.ts";
import type { Users } from "../auth/users.ts";
import type { Clock } from "../base/clock.ts";
import { passwordRoutes, tokenRoutes } from "./login-routes.ts";
import { adminOf, bodyOf, newRoutes, type Routes } from "./routes.ts";
import type { UserGroupList, UserList } from "./shapes/users.ts";

export const newUser = z.strictObject({
  name: z.string(),
  password: z.optional(z.string()),
  groups: z.optional(z.array(z.string())),
});
export const newGroup = z.strictObject({ name: z.string() });

export function userRoutes({ users, throttle }: { users: Users; throttle: LoginThrottle }, clock: Clock): Routes[] {
  return [accountRoutes(users), groupRoutes(users), passwordRoutes(users, throttle), tokenRoutes(users, clock)];
}

function accountRoutes(users: Users): Routes {
  const routes = newRoutes();
  routes.get("/api/v1/whoami", (context) => {
    const { name, groups, isAdmin } = context.var.caller;
    return context.json({ name, groups, isAdmin });
  });
  routes.get("/api/v1/users", (context) => {
    adminOf(context, "list users");
    const reports = users.list().map(([name, { groups, secrets, createdAtMs }]) => ({
      name,
      groups: [...groups],
      hasPassword: Object.keys(secrets).length > 0,
      tokens: users.tokensOf(name).length,
      createdAt: new Date(createdAtMs).toISOString(),
    }));
    return context.json({ users: reports } satisfies UserList);
  });
  routes.post("/api/v1/users", async (context) => {
    const by = adminOf(context, "create users");
    const { name, ...options } = await bodyOf(context, newUser);
    return context.json({ name: (await users.create(by, name, options)).name });
  });
  routes.delete("/api/v1/users/:name", async (context) => {
    await users.remove(adminOf(context, "delete users"), "user", context.req.param("name"));
    return context.json({});
  });
  return routes;
}

function groupRoutes(users: Users): Routes {
  const routes = newRoutes();
  routes.get("/api/v1/user-groups", (context) => {
    adminOf(context, "list groups");
    const members = new Map(users.groupNames().map((name) => [name, [] as string[]]));
    for (const [name, { groups }] of users.list()) for (const group of groups) members.get(group)?.push(name);
    const groups = Array.from(members, ([name, names]) => ({ name, members: names }));
    return context.json({ groups } satisfies UserGroupList);
  });
  routes.post("/api/v1/user-groups", async (context) => {
    await users.createGroup(adminOf(context, "create groups"), (await bodyOf(context, newGroup)).name);
    return context.json({});
  });
  routes.delete("/api/v1/user-groups/:group", async (context) => {
    await users.remove(adminOf(context, "delete groups"), "group", context.req.param("group"));
    return context.json({});
  });
  routes.on(["PUT", "DELETE"], "/api/v1/user-groups/:group/members/:name", async (context) => {
    const { group, name } = context.req.param();
    await users.setMember(adminOf(context, "change a group's members"), group, name, context.req.method === "PUT");
    return context.json({});
  });
  return routes;
}
