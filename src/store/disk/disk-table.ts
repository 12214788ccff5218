import { StoreError } from "../store-error.ts";
import type { Change, OwnedTable, Table } from "../tables.ts";
import type { KeyValues } from "./key-values.ts";

export function diskTable(keyValues: KeyValues, name: string): Table {
  const prefix = `table/${name}/`;
  const prefixed = ({ key, value }: Change): Change => ({ key: prefix + key, value });
  return {
    get: async (key) => keyValues.get(prefix + key),
    list: async () => keyValues.list(prefix),
    commit: (changes, expected = []) => keyValues.commit(changes.map(prefixed), expected.map(prefixed)),
  };
}

/** The lock on the data folder is the lease, so the only rival is an earlier claim by this process. */
export async function claimDiskTable(keyValues: KeyValues, name: string): Promise<OwnedTable> {
  const key = `epoch/${name}`;
  const earlier = keyValues.get(key);
  const epoch = Number(earlier ?? -1) + 1;
  const owner = { key, value: String(epoch) };
  if ((await keyValues.commit([owner], [{ key, value: earlier }])) === "conflict")
    return claimDiskTable(keyValues, name);

  const confirm = async (): Promise<void> => {
    if (keyValues.get(key) !== owner.value) throw new StoreError("fenced", `The table ${name} has a new owner`);
  };
  const commit: KeyValues["commit"] = async (changes, expected = []) => {
    const outcome = await keyValues.commit(changes, [owner, ...expected]);
    if (outcome === "conflict") await confirm();
    return outcome;
  };
  return { ...diskTable({ ...keyValues, commit }, name), epoch, confirm };
}
