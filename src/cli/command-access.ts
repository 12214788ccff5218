import { isLoopback } from "../base/hosts.ts";
import { fullName } from "../base/table-name.ts";
import { UserError } from "../base/user-error.ts";
import type { TableAccess } from "../catalog/table-access.ts";
import { parseLocation } from "../objects/location.ts";
import { bareHost } from "./http-hosts.ts";
import type { Settings } from "./settings.ts";

export function isOnThisMachine({ url }: Pick<Settings, "url">): boolean {
  return url === undefined || isLoopback(bareHost(new URL(url).hostname));
}

/** For a pipeline in the foreground. Names go through the server, and paths are the command's own affair. */
export function commandAccess(served: TableAccess, settings: Pick<Settings, "url">): TableAccess {
  return {
    checkWrite: (name, openedAt) => served.checkWrite(name, openedAt),
    noteColumns: (name, columns) => served.noteColumns(name, columns),
    path: async (location) => ({ location, followsLinks: true }),
    checkPath: async () => {},
    async table(name, use) {
      const passage = await served.table(name, use);
      if (!passage || parseLocation(passage.location).bucket || isOnThisMachine(settings)) return passage;
      const problem = `The table ${fullName(name)} lies in a folder of the server, which is another machine.`;
      throw new UserError(problem, "Have the server run the file: korvet pipelines add FILE");
    },
  };
}
