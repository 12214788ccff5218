import type { Agent } from "node:http";
import { EVERYONE } from "../../auth/names.ts";
import type { Clock } from "../../base/clock.ts";
import { UserError } from "../../base/user-error.ts";
import type { Api, Method } from "../api-client.ts";
import { type Assignment, CATALOG_API } from "../entries.ts";
import { grantChanges } from "../requests.ts";
import { oauthTokens } from "./oauth.ts";
import { request } from "./requests.ts";

export interface OutsideSettings {
  /** With no final slash. */
  readonly url: string;
  readonly token?: string | undefined;
  readonly clientId?: string | undefined;
  readonly clientSecret?: string | undefined;
  readonly proxy?: Agent | undefined;
}

type Assignments = { readonly privilege_assignments?: Assignment[] };

const DATABRICKS_HOST = /\.(databricks\.(com|us|azure\.(cn|us))|azuredatabricks\.net)$/;

/** An outside Unity Catalog, called as the embedded one is. The open-source server's and Databricks' ways end here. */
export class OutsideApi implements Api {
  readonly isDatabricks: boolean;
  readonly #settings: OutsideSettings;
  readonly #token: () => Promise<string | undefined>;

  constructor(settings: OutsideSettings, clock: Clock) {
    const { url, token, clientId, clientSecret } = settings;
    if (!clientId !== !clientSecret || (clientId && token)) {
      const fix = "Set KORVET_CATALOG_TOKEN, or else both KORVET_CATALOG_CLIENT_ID and KORVET_CATALOG_CLIENT_SECRET.";
      throw new UserError("The settings do not give one way to log in to the outside catalog.", fix);
    }
    this.isDatabricks = clientId !== undefined || DATABRICKS_HOST.test(new URL(url).hostname);
    this.#settings = settings;
    this.#token = clientId ? oauthTokens(settings, clock) : async () => token;
  }

  call<Reply>(method: Method, path: string, body?: unknown): Promise<Reply> {
    if (path.startsWith(`${CATALOG_API}/temporary-`) && this.isDatabricks) {
      return this.#send(method, path.replace("/2.1/", "/2.0/"), body);
    }
    if (path.startsWith(`${CATALOG_API}/permissions/`) || path.startsWith(`${CATALOG_API}/effective-permissions/`)) {
      return this.#permissions(method, path, body) as Promise<Reply>;
    }
    return this.#send(method, path, body);
  }

  async #permissions(method: Method, path: string, body: unknown): Promise<object> {
    const { isDatabricks } = this;
    const spelt = (privilege: string): string => privilege.toUpperCase().replace(/[\s_]+/g, isDatabricks ? "_" : " ");
    const changes = grantChanges.safeParse(body).data?.changes.map(({ principal, add, remove }) => ({
      principal: isDatabricks && principal === EVERYONE ? "account users" : principal,
      add: add?.map(spelt) ?? [],
      remove: remove?.map(spelt) ?? [],
    }));
    const sent = changes ? { changes } : body;
    if (isDatabricks) {
      const reply = await this.#send(
        method,
        path.replace("permissions/credential/", "permissions/storage_credential/"),
        sent,
      );
      return JSON.parse(JSON.stringify(reply), withSpaces);
    }
    const direct = path.replace("/effective-permissions/", "/permissions/");
    const reply = await this.#send<Assignments>(method, direct, sent);
    if (direct === path) return reply;
    // The open-source server does not tell what is inherited.
    const privilege_assignments = reply.privilege_assignments?.map(({ principal, privileges }) => ({
      principal,
      privileges: privileges.map((privilege) => ({ privilege })),
    }));
    return { privilege_assignments };
  }

  async #send<Reply>(method: Method, path: string, body: unknown): Promise<Reply> {
    const token = await this.#token();
    const headers = {
      ...(token && { Authorization: `Bearer ${token}` }),
      ...(body !== undefined && { "Content-Type": "application/json" }),
    };
    const { url, proxy } = this.#settings;
    return request(url + path, { method, headers, body: JSON.stringify(body), proxy });
  }
}

/** Privileges are the only strings in a list of grants that lie in an array, or in a field `privilege`. */
function withSpaces(this: unknown, key: string, value: unknown): unknown {
  return typeof value === "string" && (key === "privilege" || Array.isArray(this)) ? value.replaceAll("_", " ") : value;
}
