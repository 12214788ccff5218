// How a command finds the server that the same settings would start.
import { ApiClient } from "../catalog/api-client.ts";
import { CatalogClient } from "../catalog/catalog-client.ts";
import { type Address, formatAddress } from "../client/address.ts";
import { knownAdminToken } from "./admin-token.ts";
import { localHostFor } from "./hosts.ts";
import { loadSettings } from "./load-settings.ts";
import { note } from "./output.ts";
import type { Settings } from "./settings.ts";

export async function localSettings(file: string | undefined): Promise<Settings> {
  const { settings, warnings } = await loadSettings(process.env, file);
  for (const warning of warnings) note(`Warning: ${warning}`);
  return settings;
}

const reachable = ({ host, port }: Address): Address => ({ host: localHostFor(host), port });

export const localKafka = ({ server }: Settings): Address => reachable(server);

/** Nothing is read or dialled until the first request. */
export function localApi(settings: Settings): ApiClient {
  return new ApiClient(`http://${formatAddress(reachable(settings.http))}`, () => knownAdminToken(settings));
}

export const localCatalog = (settings: Settings): CatalogClient => new CatalogClient(localApi(settings));
