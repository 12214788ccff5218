import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { CatalogClient } from "../../src/catalog/catalog-client.ts";
import { CATALOG_API, type Entries } from "../../src/catalog/entries.ts";
import type { EntryType } from "../../src/catalog/privileges.ts";
import { call } from "./http.ts";

export const CATALOG = CATALOG_API.slice(1);

/** `parent` is the full name of a catalog or a schema. */
export function listEntries<Type extends EntryType>(
  type: Type,
  parent: string,
  signal: AbortSignal,
): Promise<Entries[Type][]> {
  const client = new CatalogClient({ call: (method, path) => call(method, path.slice(1), undefined, signal) });
  return client.list(type, parent);
}

export function useEntries<Type extends EntryType>(type: Type, parent: string): UseQueryResult<Entries[Type][]> {
  return useQuery({ queryKey: ["entries", type, parent], queryFn: ({ signal }) => listEntries(type, parent, signal) });
}
