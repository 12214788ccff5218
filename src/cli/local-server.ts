// How a command finds its server: the one at KORVET_URL, or else the one that the same settings would start.
import { ApiClient } from "../catalog/api-client.ts";
import { endpointOf } from "./endpoint.ts";
import { loadSettings } from "./load-settings.ts";
import { note } from "./output.ts";
import type { Settings } from "./settings.ts";

export async function localSettings(file: string | undefined): Promise<Settings> {
  const { settings, warnings } = await loadSettings(process.env, file);
  for (const warning of warnings) note(`Warning: ${warning}`);
  return settings;
}

/** Nothing is read or dialled until the first request. */
export const localApi = (settings: Settings): ApiClient => new ApiClient(() => endpointOf(settings));

/** For a command that needs nothing else of the settings. */
export const apiOf = async ({ config }: { readonly config?: string }): Promise<ApiClient> =>
  localApi(await localSettings(config));
