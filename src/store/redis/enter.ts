import { UserError } from "../../base/user-error.ts";
import { randomId } from "./keys.ts";
import type { Link } from "./link.ts";
import { dataGone } from "./marks.ts";
import { scripts } from "./scripts.ts";

const FORMAT = "1";

/** Creates the store if there is none, with its marks on each shard, and returns its id. */
export async function enter(link: Link): Promise<string> {
  const { keys } = link;
  const command = scripts.enter([keys.store], [FORMAT, randomId()]);
  const [format, id, marked] = await link.onRecords<[string, string, string | null]>("write", command);
  if (format !== FORMAT) {
    throw new UserError(
      `The namespace ${keys.namespace} is in format ${format}, and this Korvet reads only format ${FORMAT}.`,
      "Upgrade Korvet, or set KORVET_NAMESPACE to another name.",
    );
  }
  const marks = link.router.marks.slice(1);
  if (marked !== null || marks.length === 0) return id;
  const found = await Promise.all(marks.map((mark) => link.onRecords<string>("write", scripts.mark([mark], [id]))));
  // Other shards hold an earlier store, so it is the shard with that store's record that lost its data.
  if (found.some((markId) => markId !== id)) throw dataGone(keys, keys.store);
  await link.onRecords("write", scripts.enter([keys.store], [FORMAT, id, "marked"]));
  return id;
}
