import * as z from "zod/mini";
import { note } from "./parts.ts";

const names = z.array(z.string());

export const whoami = z.object({ name: z.string(), groups: names, isAdmin: z.boolean() });

export const named = z.object({ name: z.string() });
export const users = z.object({
  users: z.array(
    z.object({ name: z.string(), groups: names, hasPassword: z.boolean(), tokens: z.int(), createdAt: z.string() }),
  ),
});
export const userGroups = z.object({ groups: z.array(z.object({ name: z.string(), members: names })) });

const token = z.object({
  id: z.string(),
  comment: z.nullable(z.string()),
  createdAt: z.string(),
  expiresAt: z.nullable(z.string()),
});
export const tokens = z.object({ tokens: z.array(token) });
export const madeToken = z.extend(token, { token: note(z.string(), "Shown only here.") });

export type UserList = z.output<typeof users>;
export type UserGroupList = z.output<typeof userGroups>;
export type TokenReport = z.output<typeof token>;
