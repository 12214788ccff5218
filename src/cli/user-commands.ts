// The commands for users, groups and tokens.

import { type Command, InvalidArgumentError, Option } from "commander";
import { repeated } from "./arguments.ts";
import { apiCommand } from "./client-options.ts";
import { examples, JSON_OPTION } from "./help.ts";

const load = (): Promise<typeof import("./commands/users.ts")> => import("./commands/users.ts");

const PASSWORD_OPTION = ["--password-stdin", "read the password from stdin"] as const;
const USER_OPTION = ["--user <name>", "whose tokens (default: your own)"] as const;
const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };

function lifetime(text: string): number {
  const [, amount, unit = ""] = /^([1-9]\d{0,3})([smhd])$/.exec(text) ?? [];
  const seconds = UNIT_SECONDS[unit];
  if (seconds === undefined) throw new InvalidArgumentError("Give 1 to 9999 and one of s, m, h or d, such as 90d.");
  return Number(amount) * seconds;
}

function family(parent: Command, name: string, description: string, ...example: string[]): Command {
  return parent
    .command(name)
    .description(description)
    .addHelpText("after", examples(...example));
}

export function addUserCommands(program: Command): void {
  const create = "korvet users create analyst --password-stdin < password.txt";
  const users = family(program, "users", "Manage users, their groups and their tokens", create, "korvet users list");

  apiCommand(users, "create <name>", "Create a user", create, "korvet users create loader --group data_engineers")
    .option(...PASSWORD_OPTION)
    .option("--group <group>", "a group to join; may be repeated", repeated(String))
    .action(async (name, options) => (await load()).create(name, options));
  apiCommand(users, "list", "List the users", "korvet users list")
    .option(...JSON_OPTION)
    .action(async (options) => (await load()).list(options));
  apiCommand(
    users,
    "delete <name>",
    "Delete a user with its rights and tokens, and close its connections",
    "korvet users delete analyst",
  ).action(async (name, options) => (await load()).remove(name, options));
  apiCommand(
    users,
    "password [name]",
    "Set a user's password, or your own",
    "korvet users password analyst --password-stdin < new.txt",
    "korvet users password --old-password-file old.txt --password-stdin < new.txt",
  )
    .option(...PASSWORD_OPTION)
    .option("--old-password-file <file>", "your present password; an admin needs none")
    .addOption(new Option("--remove", "leave the user with no password").conflicts("passwordStdin"))
    .action(async (name, options) => (await load()).password(name, options));
  apiCommand(users, "whoami", "Show whom commands act as", "KORVET_TOKEN=... korvet users whoami")
    .option(...JSON_OPTION)
    .action(async (options) => (await load()).whoami(options));

  addGroupCommands(family(users, "groups", "Manage groups of users", "korvet users groups add analysts analyst"));
  addTokenCommands(family(users, "tokens", "Manage tokens", "korvet users tokens create --user analyst"));
}

function addGroupCommands(groups: Command): void {
  apiCommand(groups, "list", "List the groups and their members", "korvet users groups list")
    .option(...JSON_OPTION)
    .action(async (options) => (await load()).listGroups(options));
  apiCommand(groups, "create <group>", "Create a group", "korvet users groups create analysts").action(
    async (group, options) => (await load()).createGroup(group, options),
  );
  apiCommand(groups, "delete <group>", "Delete a group with its rights", "korvet users groups delete analysts").action(
    async (group, options) => (await load()).removeGroup(group, options),
  );
  apiCommand(
    groups,
    "add <group> <users...>",
    "Put users in a group",
    "korvet users groups add admins operator",
  ).action(async (group, names, options) => (await load()).setMembers("PUT", group, names, options));
  apiCommand(
    groups,
    "remove <group> <users...>",
    "Take users out of a group",
    "korvet users groups remove admins operator",
  ).action(async (group, names, options) => (await load()).setMembers("DELETE", group, names, options));
}

function addTokenCommands(tokens: Command): void {
  apiCommand(
    tokens,
    "create",
    "Make a token and print it, this once",
    "korvet users tokens create --user analyst --expires-in 90d --comment notebook",
  )
    .option(...USER_OPTION)
    .option("--expires-in <time>", "such as 12h or 90d (default: when the token in use does, if ever)", lifetime)
    .option("--comment <text>", "what it is for")
    .option(...JSON_OPTION)
    .action(async (options) => (await load()).createToken(options));
  apiCommand(tokens, "list", "List the tokens that are valid", "korvet users tokens list --user analyst")
    .option(...USER_OPTION)
    .option(...JSON_OPTION)
    .action(async (options) => (await load()).listTokens(options));
  apiCommand(
    tokens,
    "revoke <id>",
    "Revoke a token and those made with it, and close their connections",
    "korvet users tokens revoke 3f9c0a7be214 --user analyst",
  )
    .option(...USER_OPTION)
    .action(async (id, options) => (await load()).revokeToken(id, options));
}
