import { SCRAM_MECHANISMS } from "../../../auth/directory.ts";
import { foldName } from "../../../auth/names.ts";
import { refuse } from "../../../base/refusal.ts";
import { DescribeUserScramCredentials } from "../../../protocol/messages/describe-user-scram-credentials.ts";
import { handler } from "../../handler.ts";
import { errorOf } from "../outcome.ts";
import { repeatedKeys } from "../repeats.ts";
import { refusalTo } from "./refusals.ts";

export const describeUserScramCredentials = handler(DescribeUserScramCredentials, async ({ users }, context) => {
  const refusal = refusalTo("Describe", context);
  if (refusal) return { ...errorOf(refusal), results: users?.map(() => errorOf(refusal)) };

  const summaries = context.security.users.scramSummaries();
  const names = users?.length ? users.map(({ name }) => name) : [...summaries.keys()];
  const repeated = repeatedKeys(names, (name) => name);
  const results = [...new Set(names)].map((user) => {
    const secrets = summaries.get(foldName(user));
    if (repeated.has(user)) return { user, ...errorOf(refuse("DUPLICATE_RESOURCE", "Give each user once.")) };
    if (!secrets) return { user, ...errorOf(refuse("RESOURCE_NOT_FOUND", "The user has no SCRAM credential.")) };
    const credentialInfos = secrets.map(({ mechanism, iterations }) => {
      return { mechanism: SCRAM_MECHANISMS.indexOf(mechanism) + 1, iterations };
    });
    return { user, credentialInfos };
  });
  return { results };
});
