import { randomBytes, randomUUID } from "node:crypto";
import { ApiError } from "../base/api-error.ts";
import type { Audit } from "../base/audit.ts";
import { ADMIN, ADMINS, type Caller } from "../base/caller.ts";
import type { Clock } from "../base/clock.ts";
import { refuse } from "../base/refusal.ts";
import { UserError } from "../base/user-error.ts";
import type { FollowedTable } from "../store/followed-table.ts";
import type { Directory, Purge, ScramMechanism } from "./directory.ts";
import { Logins } from "./logins.ts";
import { BUILT_IN_NAMES, EVERYONE, foldName, validName } from "./names.ts";
import { secretsOf } from "./passwords.ts";
import { Removals } from "./removals.ts";
import { type Entry, Roster, type User, type Write } from "./roster.ts";
import { alteredSecrets, type ScramRefusal, type ScramSummary, type ScramUpsert, summaryOf } from "./scram-changes.ts";
import { hashToken, isLive, newToken, type TokenRecord, withoutFamily, withToken } from "./tokens.ts";

const MAX_NAMES = 10_000;
const MAX_GROUPS_OF_A_USER = 100;

export interface UsersOptions {
  readonly records: FollowedTable;
  readonly adminToken: string;
  readonly clock: Clock;
  readonly audit: Audit;
}

/** The users, their groups and their tokens. `by` is for the audit log: whoever calls has checked its rights. */
export class Users extends Logins implements Directory {
  readonly #audit: Audit;
  readonly #removals: Removals;

  static async open(options: UsersOptions): Promise<Users> {
    return new Users(await Roster.open(options.records), options);
  }

  private constructor(roster: Roster, { adminToken, clock, audit }: UsersOptions) {
    super(roster, adminToken, clock);
    this.#audit = audit;
    this.#removals = new Removals(roster);
  }

  /** All but `admin`, by name. */
  list(): [string, User][] {
    return this.roster.all("user");
  }

  /** The groups that have members of their own, which `users` has not. */
  groupNames(): string[] {
    return [ADMINS, ...this.roster.all("group").map(([name]) => name)];
  }

  async create(by: Caller, text: string, options: { password?: string; groups?: string[] } = {}): Promise<Caller> {
    const name = validName(text);
    const secrets = options.password === undefined ? {} : await secretsOf(options.password);
    return this.#removals.onceFree(name, async (write) => {
      const groups = this.#checkedGroups(options.groups ?? []);
      await this.#add(write, name, { ...this.#newUser(), groups, secrets });
      this.#record(by, "user.create", `user:${name}`, groups.length > 0 ? `in ${groups.join(", ")}` : undefined);
      return this.named(name) as Caller;
    });
  }

  async createGroup(by: Caller, text: string): Promise<void> {
    const name = validName(text);
    await this.#removals.onceFree(name, (write) => this.#add(write, name, { kind: "group" }));
    this.#record(by, "group.create", `group:${name}`);
  }

  /** Marks the name, which ends every login at once, then purges its rights and frees it. */
  async remove(by: Caller, kind: "user" | "group", text: string): Promise<void> {
    const name = foldName(text);
    if (BUILT_IN_NAMES.includes(name)) throw new UserError(`${name} is built in.`, "It cannot be deleted.");
    await this.roster.change(async (write) => {
      if (this.#removals.isUnderWay(name)) return;
      if (this.roster.entry(name)?.kind !== kind) throw notFound(kind, name);
      const members = this.list().filter(([, { groups }]) => groups.includes(name));
      const left = members.map(([member, user]) => [member, { ...user, groups: without(user.groups, name) }] as const);
      await write([name, { kind: "deleted", id: randomUUID() }], ...left);
      this.#record(by, `${kind}.delete`, `${kind}:${name}`);
    });
    await this.#removals.finish(name);
  }

  onRemoval(purge: Purge, rights?: FollowedTable): void {
    this.#removals.add(purge, rights);
  }

  /** Finishes the deletions that a crash cut short. Call it once all that keep rights have called `onRemoval`. */
  finishRemovals(): Promise<void> {
    return this.#removals.finishAll();
  }

  /** `undefined` leaves the user with no password. */
  async setPassword(by: Caller, name: string, password: string | undefined): Promise<void> {
    const secrets = password === undefined ? {} : await secretsOf(password);
    await this.#alter(name, () => ({ secrets }));
    this.#record(by, password === undefined ? "password.remove" : "password.set", `user:${foldName(name)}`);
  }

  async setMember(by: Caller, text: string, name: string, isMember: boolean): Promise<void> {
    const group = foldName(text);
    await this.#alter(name, ({ groups }) => {
      this.#checkedGroups([group]);
      return { groups: isMember ? this.#checkedGroups([...groups, group]) : without(groups, group) };
    });
    this.#record(by, isMember ? "group.add" : "group.remove", `group:${group}`, `user:${foldName(name)}`);
  }

  tokensOf(name: string): TokenRecord[] {
    return this.#user(foldName(name)).tokens.filter((token) => isLive(token, this.clock.nowMs()));
  }

  /** The only time that the token itself is known. */
  async createToken(
    by: Caller,
    name: string,
    terms: Pick<TokenRecord, "comment" | "expiresAtMs" | "parent"> = {},
  ): Promise<TokenRecord & { token: string }> {
    const token = newToken();
    const id = randomBytes(6).toString("hex");
    const record = { id, hash: hashToken(token), createdAtMs: this.clock.nowMs(), ...terms };
    await this.#alter(name, () => ({ tokens: withToken(this.tokensOf(name), record) }));
    this.#record(by, "token.create", `user:${foldName(name)}`, id);
    return { ...record, token };
  }

  /** Also revokes the tokens that were made with it. */
  async revokeToken(by: Caller, name: string, id: string): Promise<void> {
    await this.#alter(name, ({ tokens }) => {
      if (tokens.some((token) => token.id === id)) return { tokens: withoutFamily(tokens, id) };
      const fix = "Give an id that `korvet users tokens list` shows, and not the token itself.";
      throw new ApiError("TOKEN_NOT_FOUND", `${foldName(name)} has no token with that id.`, fix);
    });
    this.#record(by, "token.revoke", `user:${foldName(name)}`, id);
  }

  /** The users that have a password. */
  scramSummaries(): Map<string, ScramSummary[]> {
    const summaries = this.list().map(([name, { secrets }]) => [name, summaryOf(secrets)] as const);
    return new Map(summaries.filter(([, kept]) => kept.length > 0));
  }

  /** Makes the user if there is none. Only for admins, as whoever sets a password gains that user's every right. */
  async alterScram(
    by: Caller,
    text: string,
    upserts: readonly ScramUpsert[],
    deletions: readonly ScramMechanism[],
  ): Promise<ScramRefusal | undefined> {
    if (!by.isAdmin) {
      this.#audit({ action: "password.set", outcome: "denied", user: by.name, resource: `user:${text}` });
      return refuse("CLUSTER_AUTHORIZATION_FAILED", "Only an admin may alter credentials.");
    }
    try {
      const name = validName(text);
      return await this.#removals.onceFree(name, async (write) => {
        const user = this.roster.user(name);
        const secrets = alteredSecrets(user?.secrets ?? {}, upserts, deletions);
        if ("kind" in secrets) return secrets;
        await (user ? write([name, { ...user, secrets }]) : this.#add(write, name, { ...this.#newUser(), secrets }));
        const action = upserts.length > 0 ? "password.set" : "password.remove";
        this.#record(by, user ? action : "user.create", `user:${name}`, "through Kafka's API");
        return undefined;
      });
    } catch (error) {
      if (error instanceof UserError) return refuse("UNACCEPTABLE_CREDENTIAL", `${error.message} ${error.fix}`);
      throw error;
    }
  }

  #newUser(): User {
    return { kind: "user", id: randomUUID(), createdAtMs: this.clock.nowMs(), groups: [], secrets: {}, tokens: [] };
  }

  #user(name: string): User {
    const user = this.roster.user(name);
    if (user !== undefined) return user;
    if (name !== ADMIN) throw notFound("user", name);
    throw new UserError(
      "The user admin is built in: the admin token is its one password and token, and it has every right.",
      "Name another user. One in the group admins has the same rights.",
    );
  }

  async #add(write: Write, name: string, entry: Entry): Promise<void> {
    if (this.knows(name)) {
      const problem = `There is already a ${this.named(name) ? "user" : "group"} named ${name}.`;
      throw new ApiError("ALREADY_EXISTS", problem, "Choose another name. Users and groups share one set of names.");
    }
    if (this.roster.size >= MAX_NAMES) throw tooMany(`There can be ${MAX_NAMES} users and groups.`, "Delete some.");
    await write([name, entry]);
  }

  #alter(text: string, change: (user: User) => Partial<User>): Promise<void> {
    const name = foldName(text);
    return this.roster.change((write) => {
      const user = this.#user(name);
      return write([name, { ...user, ...change(user) }]);
    });
  }

  #checkedGroups(names: readonly string[]): string[] {
    const groups = [...new Set(names.map(foldName))].sort();
    for (const group of groups) {
      if (group === EVERYONE) throw new UserError(`Every user is in the group ${EVERYONE}.`, "Name another group.");
      if (group !== ADMINS && this.roster.entry(group)?.kind !== "group") throw notFound("group", group);
    }
    if (groups.length <= MAX_GROUPS_OF_A_USER) return groups;
    throw tooMany(`A user can be in ${MAX_GROUPS_OF_A_USER} groups.`, "Take it out of one first.");
  }

  #record(by: Caller, action: string, resource: string, detail?: string): void {
    this.#audit({ action, outcome: "allowed", user: by.name, resource, detail });
  }
}

const without = (names: readonly string[], name: string): string[] => names.filter((other) => other !== name);

const tooMany = (problem: string, fix: string): ApiError => new ApiError("RESOURCE_EXHAUSTED", problem, fix);

function notFound(kind: "user" | "group", name: string): ApiError {
  const command = kind === "user" ? "korvet users" : "korvet users groups";
  const fix = `Check the name with \`${command} list\`, or make it with \`${command} create\`.`;
  return new ApiError(`${kind.toUpperCase()}_NOT_FOUND`, `There is no ${kind} named ${name}.`, fix);
}
