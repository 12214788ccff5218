import { SCRAM_MECHANISMS } from "../../../auth/directory.ts";
import type { ScramUpsert } from "../../../auth/scram-changes.ts";
import { groupBy } from "../../../base/group-by.ts";
import { refuse } from "../../../base/refusal.ts";
import { storeRefusal } from "../../../broker/store-refusal.ts";
import { AlterUserScramCredentials } from "../../../protocol/messages/alter-user-scram-credentials.ts";
import type { RequestOf } from "../../../protocol/schema.ts";
import { handler, type RequestContext } from "../../handler.ts";
import { type AnyRefusal, errorOf } from "../outcome.ts";
import { refusalTo } from "./refusals.ts";

type Request = RequestOf<typeof AlterUserScramCredentials>;
type Change = Request["deletions" | "upsertions"][number];

/** Each user's changes are made together or not at all (KIP-554). Users lets only an admin make them. */
export const alterUserScramCredentials = handler(AlterUserScramCredentials, async (request, context) => {
  const changesByUser = groupBy([...request.deletions, ...request.upsertions], ({ name }) => name);
  const results = [];
  for (const [user, changes] of changesByUser) {
    const refusal = refusalTo("Alter", context) ?? (await alter(context, user, changes).catch(storeRefusal));
    results.push(refusal ? { user, ...errorOf(refusal) } : { user, errorMessage: null });
  }
  return { results };
});

async function alter(
  { security, rights }: RequestContext,
  user: string,
  changes: Change[],
): Promise<AnyRefusal | undefined> {
  const upserts: ScramUpsert[] = [];
  const deletions: ScramUpsert["mechanism"][] = [];
  for (const change of changes) {
    const mechanism = SCRAM_MECHANISMS[change.mechanism - 1];
    if (!mechanism) return refuse("UNSUPPORTED_SASL_MECHANISM", `Use ${SCRAM_MECHANISMS.join(" or ")}.`);
    if ("salt" in change) upserts.push({ ...change, mechanism });
    else deletions.push(mechanism);
  }
  return security.users.alterScram(rights.caller, user, upserts, deletions);
}
