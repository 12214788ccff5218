import type { ReactNode } from "react";
import { Link } from "wouter";
import type { NewRecord, Produced } from "../../../src/http/shapes/records.ts";
import type { TopicDetail } from "../../../src/http/shapes/topics.ts";
import { call, url } from "../../api/http.ts";
import { Field, numberIn, type Values } from "../../ui/controls.tsx";
import { FormDialog, Opener } from "../../ui/dialog.tsx";
import { pathTo } from "../../ui/links.ts";
import { Notice } from "../../ui/states.tsx";

const EXAMPLE = '{"page": "/home", "ms": 12}';

export function Produce({ topic, onWritten }: { topic: TopicDetail; onWritten: (place: Produced) => void }): ReactNode {
  const produce = async (values: Values): Promise<void> =>
    onWritten(await call("POST", url`api/v1/topics/${topic.name}/records`, recordIn(values)));
  // An example is ready to send only where it cannot end up among real records.
  const isUnused = topic.partitions.every(({ endOffset }) => endOffset === 0);
  const dialog = (close: () => void): ReactNode => (
    <FormDialog title={`Produce to ${topic.name}`} action="Send" onSubmit={produce} onClose={close}>
      <Field label="Value" hint="Stored as you type it, in UTF-8.">
        <textarea name="value" rows={6} placeholder={EXAMPLE} defaultValue={isUnused ? EXAMPLE : ""} />
      </Field>
      <div className="pair">
        <Field label="Key">
          <input name="key" placeholder="None" />
        </Field>
        <Field label="Partition">
          <input name="partition" type="number" min={0} max={topic.partitions.length - 1} placeholder="By the key" />
        </Field>
      </div>
      <Field label="Headers" hint="One on each line, as name=value.">
        <textarea name="headers" rows={2} />
      </Field>
      <label className="check">
        <input type="checkbox" name="tombstone" /> Send a tombstone: null in place of the value
      </label>
    </FormDialog>
  );
  return (
    <Opener look="primary" icon="plus" dialog={dialog}>
      Produce
    </Opener>
  );
}

function recordIn(values: Values): NewRecord {
  const lines = values("headers")
    .split(/\r?\n/)
    .filter((line) => line.trim() !== "");
  const headers = lines.map((line, index) => {
    const at = line.indexOf("=");
    if (at < 1) throw new Error(`Header ${index + 1} is not written as name=value.`);
    return { key: line.slice(0, at).trim(), value: line.slice(at + 1) };
  });
  const value = values("tombstone") ? null : values("value");
  return { key: values("key") || null, value, partition: numberIn(values("partition")), headers };
}

export function Written({ topic, partition, offset }: Produced & { topic: TopicDetail }): ReactNode {
  return (
    <Notice tone="good">
      <strong>
        Written to partition {partition}, at offset {offset}.
      </strong>{" "}
      {topic.table && <Link href={`${pathTo("topics", topic.name)}/table`}>See it land in the table</Link>}
    </Notice>
  );
}
