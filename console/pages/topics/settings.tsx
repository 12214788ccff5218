// The tabs of a topic that change it.
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { TopicChange, TopicDetail } from "../../../src/http/shapes/topics.ts";
import { call, url } from "../../api/http.ts";
import { Field } from "../../ui/controls.tsx";
import { FormDialog, Opener } from "../../ui/dialog.tsx";
import { clipped, count } from "../../ui/format.ts";
import { Grid } from "../../ui/grid.tsx";
import { pathTo } from "../../ui/links.ts";
import { Card } from "../../ui/page.tsx";
import { Badge, Empty, Notice } from "../../ui/states.tsx";
import { TableView } from "../tables/table.tsx";
import { LandingFields, landingIn } from "./create-topic.tsx";

type Props = { topic: TopicDetail };
type Config = NonNullable<TopicDetail["configs"]>[number];

const change = ({ name }: TopicDetail, body: TopicChange): Promise<unknown> =>
  call("PATCH", url`api/v1/topics/${name}`, body);

const NO_RIGHT = (
  <Notice>You may not read this topic's configs. An admin can allow that with an ACL for DescribeConfigs.</Notice>
);

export function Landing({ topic }: Props): ReactNode {
  if (topic.table) {
    const more = <Link href={pathTo("tables", topic.table)}>Its schema and history</Link>;
    return <TableView name={topic.table} tab="preview" more={more} />;
  }
  if (topic.configs === null) return NO_RIGHT;
  const dialog = (close: () => void): ReactNode => (
    <FormDialog
      title={`Land ${topic.name} in a table`}
      action="Land"
      onSubmit={(values) => change(topic, { configs: landingIn(values) })}
      onClose={close}
    >
      <LandingFields topic={topic.name} />
    </FormDialog>
  );
  return (
    <Card>
      <Empty
        icon="tables"
        title="This topic lands in no table"
        action={
          <Opener look="primary" dialog={dialog}>
            Land in a table
          </Opener>
        }
      >
        Korvet can keep a Delta table in step with it, from its earliest record on.
      </Empty>
    </Card>
  );
}

export function Partitions({ topic }: Props): ReactNode {
  const least = topic.partitions.length + 1;
  const dialog = (close: () => void): ReactNode => (
    <FormDialog
      title="Add partitions"
      action="Add"
      onSubmit={(values) => change(topic, { partitions: Number(values("total")) })}
      onClose={close}
    >
      <Field
        label="New total"
        hint="It cannot shrink again, and a key's next record may go to another partition than its last."
      >
        <input name="total" type="number" min={least} defaultValue={least} required />
      </Field>
    </FormDialog>
  );
  return (
    <Card
      title="Partitions"
      actions={
        <Opener look="small" icon="plus" dialog={dialog}>
          Add partitions
        </Opener>
      }
    >
      <Grid
        label="Partitions"
        rows={topic.partitions}
        columns={[
          ["Partition", ({ partition }) => partition],
          [
            "State",
            ({ problem }) => (problem ? <span className="problem">{problem}</span> : <Badge tone="good">Online</Badge>),
            "wrap",
          ],
          ["Broker", ({ broker }) => broker ?? "–", "number"],
          ["Start offset", ({ startOffset }) => count(startOffset), "number"],
          ["End offset", ({ endOffset }) => count(endOffset), "number"],
        ]}
      />
    </Card>
  );
}

export function Configs({ topic }: Props): ReactNode {
  if (topic.configs === null) return NO_RIGHT;
  const dialogFor =
    ({ name, value, isDefault, defaultValue, doc }: Config) =>
    (close: () => void) => (
      <FormDialog
        title={name}
        action="Save"
        onSubmit={(values) => change(topic, { configs: { [name]: values("value").trim() || null } })}
        onClose={close}
      >
        {doc && <p className="muted">{doc}</p>}
        <Field label="Value" hint="Leave it empty for the default.">
          <input name="value" defaultValue={isDefault ? "" : (value ?? "")} placeholder={defaultValue ?? "None"} />
        </Field>
      </FormDialog>
    );
  return (
    <Card>
      <Grid
        label="Configs"
        rows={topic.configs.toSorted(
          (a, b) => Number(a.isDefault) - Number(b.isDefault) || a.name.localeCompare(b.name),
        )}
        keyOf={({ name }) => name}
        pageLength={100}
        columns={[
          [
            "Config",
            ({ name, doc }) => (
              <>
                <code>{name}</code>
                <small>{doc}</small>
              </>
            ),
            "wrap",
          ],
          ["Value", ({ value }) => clipped(value || "–"), "mono"],
          ["Source", ({ isDefault }) => (isDefault ? <Badge>Default</Badge> : <Badge tone="good">Set</Badge>)],
          [
            "Change",
            (config) => (
              <Opener look="small" aria-label={`Edit ${config.name}`} dialog={dialogFor(config)}>
                Edit
              </Opener>
            ),
            "end",
          ],
        ]}
      />
    </Card>
  );
}
