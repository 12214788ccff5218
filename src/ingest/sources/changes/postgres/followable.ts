import { UserError } from "../../../../base/user-error.ts";
import type { TableFacts } from "./table-facts.ts";

const GENERATED_VERSION = 180_000;
const WITHOUT_CHANGES = "remove changes: and load it whole each time";

function refusal({ sqlName }: TableFacts, problem: string, fix: string): UserError {
  return new UserError(`The changes of ${sqlName} cannot be followed: ${problem}.`, fix);
}

/** Refuses a table whose log does not have all that a load has. */
export function checkFollowable(facts: TableFacts, serverVersion: number): void {
  if (facts.kind !== "r" && facts.kind !== "p") {
    throw refusal(facts, "it is a view", `Name the tables behind it, or ${WITHOUT_CHANGES}.`);
  }
  if (facts.hasHeirs) throw refusal(facts, "other tables inherit from it", `Name those, or ${WITHOUT_CHANGES}.`);
  if (facts.hasRowSecurity) {
    const problem = "row-level security hides rows from the load, but not from the log";
    throw refusal(facts, problem, "Log in as a user with BYPASSRLS.");
  }
  for (const { name, isStored } of facts.generated) {
    if (!isStored) {
      throw refusal(facts, `the log lacks the virtual column ${name}`, `Make it STORED, or ${WITHOUT_CHANGES}.`);
    }
    if (serverVersion < GENERATED_VERSION) {
      const problem = `before PostgreSQL 18, the log lacks the generated column ${name}`;
      throw refusal(
        facts,
        problem,
        "Upgrade, fill the column by a trigger instead, or use Debezium with format: kafka.",
      );
    }
  }
}

/** Refuses a table whose changes do not carry these keys, or whose writers would fail once it is published. */
export function checkIdentity(facts: TableFacts, keys: readonly string[]): void {
  if (facts.hasDeferrableKey) {
    const problem = "its primary key is DEFERRABLE, so two rows may share a key for a while";
    throw refusal(facts, problem, "Make the key NOT DEFERRABLE.");
  }
  for (const { sqlName, isLogged, identity } of facts.parts) {
    const makeFull = `run ALTER TABLE ${sqlName} REPLICA IDENTITY FULL`;
    if (!isLogged) throw refusal(facts, `${sqlName} is UNLOGGED`, `Run ALTER TABLE ${sqlName} SET LOGGED.`);
    if (identity.length === 0) {
      const problem = `${sqlName} has no replica identity, so publishing it would make its updates and deletes fail`;
      throw refusal(facts, problem, `Give it a primary key and REPLICA IDENTITY DEFAULT, or ${makeFull}.`);
    }
    const lacking = keys.find((key) => !identity.includes(key));
    if (lacking !== undefined) {
      const fix = `Set mergeKeys to [${identity.join(", ")}], or ${makeFull}.`;
      throw refusal(facts, `a delete from ${sqlName} does not carry ${lacking}`, fix);
    }
  }
}
