// Who may do what to a subject. `T-key` and `T-value` follow the ACLs of topic T, and any other those of a topic of its own name.

import type { MiddlewareHandler } from "hono";
import type { Acls } from "../../auth/acls.ts";
import type { Rights } from "../../auth/acls-rights.ts";
import type { Admission } from "../../auth/directory.ts";
import { foldName } from "../../auth/names.ts";
import { targetOf } from "../../auth/throttle.ts";
import { isToken } from "../../auth/tokens.ts";
import type { Operation } from "../../base/acl.ts";
import type { Audit, AuditEvent } from "../../base/audit.ts";
import { ADMIN } from "../../base/caller.ts";
import type { MayRead } from "../../schemas/registry.ts";
import { RegistryError } from "../../schemas/registry-error.ts";
import type { Arrival, HttpSecurity } from "../guards.ts";

export type RegistryEnv = { Bindings: Arrival; Variables: { access: Access } };

const topicOf = (subject: string): string => subject.replace(/(?<=.)-(key|value)$/, "");

export const mayReadWith =
  (rights: Rights): MayRead =>
  (subject) =>
    rights.may("Describe", "Topic", topicOf(subject));

class Access {
  readonly mayRead: MayRead;
  readonly #rights: Rights | undefined;
  readonly #request: string;
  readonly #audit: (event: Omit<AuditEvent, "user">) => void;

  /** With no `rights`, as under KORVET_AUTH=none, anything is allowed. */
  constructor(rights: Rights | undefined, client: string, request: string, audit: Audit) {
    this.mayRead = rights ? mayReadWith(rights) : () => true;
    this.#rights = rights;
    this.#request = request;
    this.#audit = (event) => audit({ ...event, user: rights?.caller.name, client });
  }

  require(operation: Operation, subject: string): void {
    if (this.#rights?.may(operation, "Topic", topicOf(subject)) ?? true) return;
    throw this.refusal(
      `This needs ${operation} on topic ${topicOf(subject)}, whose ACLs subject '${subject}' follows.`,
    );
  }

  requireAdmin(deed: string): void {
    if (this.#rights && !this.#rights.caller.isAdmin) throw this.refusal(`Only an admin may ${deed}.`);
  }

  /** Writes a denial to the audit log, and gives the error to throw. */
  refusal(message: string): RegistryError {
    this.#audit({ action: "http", outcome: "denied", resource: this.#request, detail: message });
    return new RegistryError("FORBIDDEN", message);
  }

  /** Writes a change to the audit log. */
  note(action: string, subject: string, detail: string): void {
    this.#audit({
      action: `schema.${action}`,
      outcome: "allowed",
      resource: subject ? `subject:${subject}` : "registry",
      detail,
    });
  }
}

/** Logs the caller in before `receive` waits for the body, and takes its rights only after. */
export function admit(security: HttpSecurity, acls: Acls, receive: MiddlewareHandler): MiddlewareHandler<RegistryEnv> {
  return async (context, next) => {
    const { client = "" } = context.env;
    const login = acls.isEnforced
      ? await logIn(security, context.req.header("Authorization") ?? "", client)
      : undefined;
    await receive(context, async () => {
      const caller = login?.caller();
      if (login && !caller) throw unauthorized();
      const request = `${context.req.method} ${context.req.path}`;
      context.set("access", new Access(caller && acls.rightsOf(caller, client), client, request, security.audit));
      await next();
    });
  };
}

async function logIn(
  { users, sessions, throttle, audit, takesPasswords }: HttpSecurity,
  header: string,
  client: string,
): Promise<Admission> {
  const [, scheme = "", credentials = ""] = /^(Basic|Bearer) +(.+)$/i.exec(header) ?? [];
  const isBasic = scheme.toLowerCase() === "basic";
  const [, name = ADMIN, secret = credentials] =
    (isBasic && /^([^:]*):(.*)$/s.exec(Buffer.from(credentials, "base64").toString())) || [];
  const deny = (offered: string): void => {
    const user = isBasic ? users.named(name)?.name : undefined;
    audit({ action: "login", outcome: "denied", user, client, detail: `Schema registry, with ${offered}` });
  };
  // The admin token is a token, whatever its form.
  if (isBasic && !takesPasswords && !isToken(secret) && foldName(name) !== ADMIN) {
    deny("a password over plain HTTP");
    const message = "This server takes no password over plain HTTP. Send a token in its place, or give the port TLS.";
    throw new RegistryError("UNAUTHORIZED", message);
  }
  const check = async (): Promise<Admission | undefined> =>
    isBasic ? users.checkPassword(name, secret) : users.checkToken(secret);
  const login = scheme && (sessions?.check(credentials) ?? (await throttle.try(client, check, targetOf(name, secret))));
  if (login) return login;
  deny(scheme ? "credentials that are not valid" : "no credentials");
  throw unauthorized();
}

const unauthorized = (): RegistryError =>
  new RegistryError("UNAUTHORIZED", "Log in with Basic (a user, and its password or token) or with a Bearer token.");
