import type { Connection } from "./connection.ts";

/** The fields of an INFO reply. */
export type Info = Readonly<Record<string, string | undefined>>;

export function parseInfo(reply: string): Info {
  return Object.fromEntries(Array.from(reply.matchAll(/^(\w+):(.*)$/gm), ([, name, value]) => [name, value]));
}

export async function readInfo(connection: Connection, ...sections: string[]): Promise<Info> {
  return parseInfo(await connection.read<string>(["INFO", ...sections]));
}

export function isRewriting(info: Info): boolean {
  return info.aof_rewrite_in_progress === "1" || info.aof_rewrite_scheduled === "1";
}

/** `standalone`, `sentinel` or `cluster`. */
export function modeOf(info: Info): string | undefined {
  return info.redis_mode ?? info.server_mode;
}
