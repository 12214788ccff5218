import { type ReactNode, useState } from "react";
import { navigate } from "wouter/use-hash-location";
import type { NewTopic } from "../../../src/http/shapes/topics.ts";
import { call } from "../../api/http.ts";
import { Field, numberIn, type Values } from "../../ui/controls.tsx";
import { FormDialog, Opener } from "../../ui/dialog.tsx";
import { pathTo } from "../../ui/links.ts";

export function CreateTopic(): ReactNode {
  return (
    <Opener look="primary" icon="plus" dialog={(close) => <CreateDialog onClose={close} />}>
      Create topic
    </Opener>
  );
}

function CreateDialog({ onClose }: { onClose: () => void }): ReactNode {
  const [name, setName] = useState("");
  const [lands, setLands] = useState(true);

  async function create(values: Values): Promise<void> {
    const configs = {
      ...(values("policy") === "compact" && { "cleanup.policy": "compact" }),
      ...(lands && landingIn(values)),
    };
    await call("POST", "api/v1/topics", {
      name,
      partitions: numberIn(values("partitions")),
      configs,
    } satisfies NewTopic);
    navigate(pathTo("topics", name));
  }
  return (
    <FormDialog title="Create a topic" action="Create" onSubmit={create} onClose={onClose}>
      <Field label="Name" hint="Letters, digits, dots, dashes and underscores.">
        <input required placeholder="clicks" value={name} onChange={({ target }) => setName(target.value.trim())} />
      </Field>
      <div className="pair">
        <Field label="Partitions">
          <input name="partitions" type="number" min={1} placeholder="The server's default" />
        </Field>
        <Field label="Old records">
          <select name="policy">
            <option value="delete">Expire with age</option>
            <option value="compact">Keep each key's latest</option>
          </select>
        </Field>
      </div>
      <label className="check">
        <input type="checkbox" checked={lands} onChange={({ target }) => setLands(target.checked)} />
        Land its records in a Delta table
      </label>
      {lands && <LandingFields topic={name} />}
    </FormDialog>
  );
}

export function LandingFields({ topic }: { topic: string }): ReactNode {
  const [typed, setTyped] = useState<string>();
  const suggested = `main.default.${topic.toLowerCase().replace(/\W+/g, "_").replace(/^_+/, "")}`;
  return (
    <>
      <Field label="Table" hint="It is made if it does not exist. Each record lands exactly once.">
        <input name="table" required value={typed ?? suggested} onChange={({ target }) => setTyped(target.value)} />
      </Field>
      <Field label="Values are">
        <select name="format">
          <option value="json">JSON: a typed column for each field</option>
          <option value="registry">Avro, Protobuf or JSON with a registered schema</option>
          <option value="raw">Anything: kept as bytes</option>
        </select>
      </Field>
    </>
  );
}

export const landingIn = (values: Values): Record<string, string> => ({
  "delta.table": values("table").trim(),
  "delta.value.format": values("format"),
});
