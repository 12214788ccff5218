import { createReadStream } from "node:fs";
import { validName } from "../../auth/names.ts";
import type { Caller } from "../../base/caller.ts";
import { UserError } from "../../base/user-error.ts";
import type { Api } from "../../catalog/api-client.ts";
import type { TokenReport, UserGroupList, UserList } from "../../http/shapes/users.ts";
import { apiOf } from "../local-server.ts";
import { note, report, table, toSeconds } from "../output.ts";
import { readPassword } from "../password-input.ts";

interface Options {
  readonly config?: string;
  readonly json?: boolean;
}

const USERS = "/api/v1/users";
const GROUPS = "/api/v1/user-groups";

const self = (api: Api): Promise<Omit<Caller, "id">> => api.call("GET", "/api/v1/whoami");
const pathOf = async (api: Api, name?: string): Promise<string> =>
  `${USERS}/${validName(name ?? (await self(api)).name)}`;

async function passwordFromStdin(): Promise<string> {
  if (process.stdin.isTTY) note("Type the password, which will show, then Enter and Ctrl-D.");
  const text = await readPassword(process.stdin, "stdin");
  if (text !== text.trim()) note("Note: the password starts or ends with a space, which clients must send too.");
  return text;
}

export async function create(
  name: string,
  options: Options & { passwordStdin?: boolean; group?: string[] },
): Promise<void> {
  const password = options.passwordStdin ? await passwordFromStdin() : undefined;
  const api = await apiOf(options);
  const made = await api.call<{ name: string }>("POST", USERS, { name, password, groups: options.group });
  const hint = `, with no password. \`korvet users tokens create --user ${made.name}\` makes it a token`;
  note(`Created user ${made.name}${password === undefined ? hint : ""}.`);
}

export async function list(options: Options): Promise<void> {
  const { users } = await (await apiOf(options)).call<UserList>("GET", USERS);
  const rows = users.map(({ name, groups, hasPassword, tokens, createdAt }) => [
    name,
    groups.join(",") || null,
    hasPassword ? "yes" : "no",
    tokens,
    toSeconds(createdAt),
  ]);
  report(options, users, table(["name", "groups", "password", "tokens", "created"], rows));
}

export async function remove(name: string, options: Options): Promise<void> {
  const api = await apiOf(options);
  await api.call("DELETE", await pathOf(api, name));
  note(`Deleted user ${name}. What it owned in the catalog is now admin's.`);
}

export async function password(
  name: string | undefined,
  options: Options & { passwordStdin?: boolean; oldPasswordFile?: string; remove?: boolean },
): Promise<void> {
  const { passwordStdin, oldPasswordFile: file, remove } = options;
  if (!passwordStdin && !remove) throw new UserError("No password is given.", "Add --password-stdin, or --remove.");
  const oldPassword = file === undefined ? undefined : await readPassword(createReadStream(file), file);
  const body = remove ? undefined : { password: await passwordFromStdin(), oldPassword };
  const api = await apiOf(options);
  await api.call(remove ? "DELETE" : "PUT", `${await pathOf(api, name)}/password`, body);
  note(`${remove ? "Removed" : "Set"} the password. Connections that used the old one are closed; tokens stay valid.`);
}

export async function whoami(options: Options): Promise<void> {
  const me = await self(await apiOf(options));
  const row = [me.name, me.groups.join(",") || null, me.isAdmin ? "yes" : "no"];
  report(options, me, table(["name", "groups", "admin"], [row]));
}

export async function listGroups(options: Options): Promise<void> {
  const { groups } = await (await apiOf(options)).call<UserGroupList>("GET", GROUPS);
  const rows = groups.map(({ name, members }) => [name, members.join(",") || null]);
  report(options, groups, table(["name", "members"], rows));
}

export async function createGroup(name: string, options: Options): Promise<void> {
  await (await apiOf(options)).call("POST", GROUPS, { name });
  note(`Created group ${name}.`);
}

export async function removeGroup(name: string, options: Options): Promise<void> {
  await (await apiOf(options)).call("DELETE", `${GROUPS}/${validName(name)}`);
  note(`Deleted group ${name}. What it owned in the catalog is now admin's.`);
}

export async function setMembers(
  method: "PUT" | "DELETE",
  group: string,
  names: string[],
  options: Options,
): Promise<void> {
  const api = await apiOf(options);
  for (const name of names.map(validName)) {
    await api.call(method, `${GROUPS}/${validName(group)}/members/${name}`);
    note(`${name} is ${method === "PUT" ? "now" : "no longer"} in ${group}.`);
  }
}

export async function createToken(
  options: Options & { user?: string; expiresIn?: number; comment?: string },
): Promise<void> {
  const api = await apiOf(options);
  const body = { lifetimeSeconds: options.expiresIn, comment: options.comment };
  const made = await api.call<TokenReport & { token: string }>(
    "POST",
    `${await pathOf(api, options.user)}/tokens`,
    body,
  );
  report(options, made, `${made.token}\n`);
  const life = made.expiresAt === null ? "does not expire" : `expires at ${toSeconds(made.expiresAt)}`;
  note(`Token ${made.id} ${life}. It cannot be shown again.`);
}

export async function listTokens(options: Options & { user?: string }): Promise<void> {
  const api = await apiOf(options);
  const { tokens } = await api.call<{ tokens: TokenReport[] }>("GET", `${await pathOf(api, options.user)}/tokens`);
  const rows = tokens.map((token) => [token.id, toSeconds(token.createdAt), toSeconds(token.expiresAt), token.comment]);
  report(options, tokens, table(["id", "created", "expires", "comment"], rows));
}

export async function revokeToken(id: string, options: Options & { user?: string }): Promise<void> {
  // A token given by mistake must not go into a path, which proxies log.
  if (!/^[\da-f]{12}$/i.test(id)) {
    throw new UserError("That is not the id of a token.", "Give one that `korvet users tokens list` shows.");
  }
  const api = await apiOf(options);
  await api.call("DELETE", `${await pathOf(api, options.user)}/tokens/${id.toLowerCase()}`);
  note(`Revoked token ${id}.`);
}
