import { closest } from "fastest-levenshtein";
import { UserError } from "../base/user-error.ts";
import { SETTINGS, type Setting, type Settings, settingsSchema } from "./settings.ts";

interface Given {
  readonly value: string;
  /** Names the setting as the user wrote it. */
  readonly source: string;
}

export interface LoadedSettings {
  readonly settings: Settings;
  readonly warnings: string[];
}

type Environment = Record<string, string | undefined>;

/** Reads the settings from the environment and, for what that leaves out, from a YAML file. An empty value is unset. */
export async function loadSettings(environment: Environment, file?: string): Promise<LoadedSettings> {
  const warnings: string[] = [];
  const given = new Map([
    ...(file === undefined ? [] : await fromFile(file)),
    ...fromEnvironment(environment, (warning) => warnings.push(warning)),
  ]);

  const input: Record<string, unknown> = {};
  for (const setting of SETTINGS) {
    const entry = given.get(setting);
    if (entry !== undefined) check(setting, entry);
    const [first = "", second] = setting.key.split(".");
    input[first] = second === undefined ? entry?.value : { ...(input[first] as object), [second]: entry?.value };
  }
  return { settings: settingsSchema.parse(input), warnings };
}

function check(setting: Setting, { value, source }: Given): void {
  const issue = setting.type.safeParse(value).error?.issues[0];
  if (issue === undefined) return;
  // A URI with a password may have been put in the wrong setting.
  const shown = setting.isSecret || value.includes("@") ? "is not valid" : `cannot be ${JSON.stringify(value)}`;
  throw new UserError(`${source} ${shown}.`, `It must be ${issue.message}.`);
}

const tidied = ({ keepsSpaces }: Setting, value: string): string =>
  keepsSpaces ? value.replace(/[\r\n]\s*$/, "") : value.trim();

/** advertisedHost, advertised-host and ADVERTISED_HOST are one key. */
const fold = (key: string): string => key.toLowerCase().replace(/[-_.]/g, "");

async function fromFile(path: string): Promise<Map<Setting, Given>> {
  const { readSettingsFile } = await import("./settings-file.ts");
  const keys = SETTINGS.map(({ key }) => key);
  const given = new Map<Setting, Given>();
  for (const { key, value, place } of await readSettingsFile(path)) {
    const source = `${key} (${place})`;
    const setting = SETTINGS.find((candidate) => fold(candidate.key) === fold(key));
    if (setting === undefined) {
      const inSection = keys.filter((known) => known.startsWith(`${key.toLowerCase()}.`));
      if (inSection.length > 0 && value === "") continue;
      // A key that has lost its indentation is nearest to those that end with it.
      const outdented = keys.filter((known) => known.endsWith(`.${key}`));
      const meant = [inSection, outdented].find((found) => found.length > 0) ?? [closest(key, keys)];
      throw new UserError(`${source} is not a setting.`, `Did you mean ${meant.join(" or ")}?`);
    }
    const earlier = given.get(setting);
    if (earlier !== undefined) throw new UserError(`${source} repeats ${earlier.source}.`, "Remove one of them.");
    if (value.trim() !== "") given.set(setting, { value: tidied(setting, value), source });
  }
  return given;
}

function fromEnvironment(environment: Environment, warn: (warning: string) => void): Map<Setting, Given> {
  const variables = SETTINGS.map(({ variable }) => variable);
  const given = new Map<Setting, Given>();
  for (const [name, value] of Object.entries(environment)) {
    if (!/^KORVET_/i.test(name) || !value?.trim()) continue;
    const setting = SETTINGS.find(({ variable }) => variable === name);
    if (setting === undefined) {
      warn(`${name} is not a setting, and is ignored. The nearest is ${closest(name.toUpperCase(), variables)}.`);
    } else if (name.endsWith("_PORT") && value.startsWith("tcp://")) {
      warn(`${name} is ignored: it holds a tcp:// address, as Kubernetes sets for a Service, and not a port number.`);
    } else {
      given.set(setting, { value: tidied(setting, value), source: name });
    }
  }
  return given;
}
