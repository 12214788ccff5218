import { refuse } from "../../../base/refusal.ts";
import { CONFIG_KEYS } from "../../../broker/config-keys.ts";
import type { ConfigEdit } from "../../../broker/topic-config.ts";
import { AlterConfigs } from "../../../protocol/messages/alter-configs.ts";
import { IncrementalAlterConfigs } from "../../../protocol/messages/incremental-alter-configs.ts";
import type { ResponseInit } from "../../../protocol/schema.ts";
import { handler, type RequestContext } from "../../handler.ts";
import { type AnyRefusal, statusOf } from "../outcome.ts";
import { repeatedKeys } from "../repeats.ts";
import { configDenial, RESOURCE } from "./config-entries.ts";

const OPERATIONS = ["set", "delete", "append", "subtract"] as const;

interface Resource {
  readonly resourceType: number;
  readonly resourceName: string;
  readonly configs: readonly { name: string; value: string | null; configOperation?: number }[];
}

export const alterConfigs = handler(AlterConfigs, ({ resources, validateOnly }, context) =>
  alter(context, resources, { replace: true, validateOnly }),
);

export const incrementalAlterConfigs = handler(IncrementalAlterConfigs, ({ resources, validateOnly }, context) =>
  alter(context, resources, { replace: false, validateOnly }),
);

async function alter(
  { broker, rights }: RequestContext,
  resources: readonly Resource[],
  mode: { replace: boolean; validateOnly: boolean },
): Promise<ResponseInit<typeof AlterConfigs>> {
  const keyOf = ({ resourceType, resourceName }: Resource): string => `${resourceType} ${resourceName}`;
  const repeated = repeatedKeys(resources, keyOf);
  const responses = [];
  for (const resource of resources) {
    const { resourceType, resourceName } = resource;
    const edits = repeated.has(keyOf(resource))
      ? refuse("INVALID_REQUEST", "Give each resource once.")
      : (configDenial(rights, "AlterConfigs", resource) ?? editsOf(resource));
    const outcome =
      "kind" in edits ? edits : await broker.admin.configure(resourceName, edits, { ...mode, by: rights });
    responses.push({ resourceType, resourceName, ...statusOf(outcome) });
  }
  return { responses };
}

function editsOf({ resourceType, resourceName, configs }: Resource): ConfigEdit[] | AnyRefusal {
  if (resourceType !== RESOURCE.topic) {
    return refuse(
      "INVALID_REQUEST",
      "Only topic configs can be altered. The server reads its settings when it starts.",
    );
  }
  if (repeatedKeys(configs, ({ name }) => name).size > 0) return refuse("INVALID_REQUEST", "Give each config once.");
  const edits: ConfigEdit[] = [];
  for (const { name, value, configOperation = 0 } of configs) {
    const operation = OPERATIONS[configOperation];
    if (!operation) return refuse("INVALID_REQUEST", `The config operation ${configOperation} is unknown.`);
    if (value === null && operation !== "delete") return refuse("INVALID_REQUEST", `The value of ${name} is null.`);
    // Scripts delete configs that Kafka has since dropped. What is not set is deleted already.
    if (operation === "delete" && !CONFIG_KEYS.has(name)) continue;
    edits.push({ name, operation, value });
  }
  return resourceName === "" ? refuse("INVALID_REQUEST", "Name a topic: there are no defaults to alter.") : edits;
}
