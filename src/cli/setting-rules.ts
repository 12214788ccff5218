// What settings are made of.

import { isIP } from "node:net";
import { homedir } from "node:os";
import * as z from "zod/mini";
import { isWildcard } from "../base/hosts.ts";
import { UserError } from "../base/user-error.ts";
import { normalLocation } from "../objects/location.ts";
import { bareHost } from "./http-hosts.ts";

export interface About {
  readonly meaning: string;
  /** What happens when a setting with no default is left out. */
  readonly otherwise?: string;
  readonly isSecret?: true;
  /** For a password, which may start or end with one. */
  readonly keepsSpaces?: true;
}

export const MAX_INT32 = 2 ** 31 - 1;

export const about = z.registry<About>();
export const setting = <T extends z.ZodMiniType>(type: T, facts: About): T => {
  about.add(type, facts);
  return type;
};

// Every value arrives as text, from the file as from the environment. A rule's message completes "It must be ...".
export const text = (rule: string, holds: (value: string) => boolean): z.ZodMiniString<string> =>
  z.string().check(z.refine(holds, { error: rule, abort: true }));

export const wholeNumber = (min: number, max: number): z.ZodMiniType<number, string> =>
  z.pipe(
    text(`a whole number from ${min} to ${max}`, (value) => /^\d+$/.test(value) && +value >= min && +value <= max),
    z.transform(Number),
  );

export const oneOf = <const T extends string>(...choices: T[]): z.ZodMiniType<T, string> =>
  z.pipe(z.string().check(z.toLowerCase()), z.enum(choices, { error: `one of: ${choices.join(", ")}` }));

// No shell expands the ~ in a YAML file.
export const path = (): z.ZodMiniString<string> =>
  z.string().check(z.overwrite((value) => value.replace(/^~(?=$|[/\\])/, homedir)));

export const location = (): z.ZodMiniString<string> =>
  path().check(
    z.refine(isLocation, {
      error: "a path, s3://BUCKET/PREFIX, abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PREFIX or gs://BUCKET/PREFIX",
    }),
  );

function isLocation(value: string): boolean {
  try {
    normalLocation(value);
    return true;
  } catch (error) {
    if (error instanceof UserError) return false;
    throw error;
  }
}

const host = (rule: string): z.ZodMiniString<string> =>
  z.string().check(
    z.overwrite(bareHost),
    z.refine((value) => isIP(value) !== 0 || /^\w[\w.-]*$/.test(value), { error: rule, abort: true }),
  );

export const bindHost = (): z.ZodMiniString<string> => host("a host name or IP address alone, with no scheme or port");

export const advertisedHost = (prefix: string, portVariable = `${prefix}_ADVERTISED_PORT`): z.ZodMiniString<string> =>
  host(`a host name or IP address alone, with no scheme or port; the port goes in ${portVariable}`).check(
    z.refine((value) => !isWildcard(value), {
      error: `an address that clients can connect to; to listen on every interface, put the wildcard in ${prefix}_HOST`,
    }),
  );
