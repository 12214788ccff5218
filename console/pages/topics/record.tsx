import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { ShownRecord } from "../../../src/http/shapes/records.ts";
import { download, send, url } from "../../api/http.ts";
import { useGet } from "../../api/queries.ts";
import { Button } from "../../ui/controls.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { clipped, count, moment } from "../../ui/format.ts";
import { Grid } from "../../ui/grid.tsx";
import { Card, Facts } from "../../ui/page.tsx";
import { Failure } from "../../ui/states.tsx";
import { DatumSection, Glimpse } from "./datum.tsx";

/** Shows the record as its page had it, until more of it has been read. */
export function RecordDialog({
  topic,
  glimpsed,
  onClose,
}: {
  topic: string;
  glimpsed: ShownRecord;
  onClose: () => void;
}): ReactNode {
  const { partition, offset } = glimpsed;
  const path = url`api/v1/topics/${topic}/partitions/${partition}/records/${offset}`;
  const whole = useGet<ShownRecord>(path);
  const { timestampMs, key, value, headers, headerCount } = whole.data ?? glimpsed;
  const save = useMutation({
    mutationFn: async () => download(`${topic}-${partition}-${offset}.bin`, await send("GET", `${path}/value`)),
  });
  const saving = (
    <Button look="small" icon="download" onClick={() => save.mutate()}>
      Download the value
    </Button>
  );
  return (
    <Dialog title={`Record in ${topic}`} isWide onClose={onClose}>
      <div className="stack">
        <Facts as="stats" of={{ Partition: partition, Offset: offset, "Local time": moment(timestampMs) }} />
        <Failure error={save.error ?? whole.error} />
        <DatumSection title="Key" datum={key} />
        <DatumSection title="Value" datum={value} action={saving} />
        {headerCount > 0 && (
          <Card
            title={
              headerCount > headers.length
                ? `The first ${count(headers.length)} of ${count(headerCount)} headers`
                : "Headers"
            }
          >
            <Grid
              label="Headers"
              rows={headers}
              columns={[
                ["Name", (header) => clipped(header.key), "mono"],
                ["Value", (header) => <Glimpse datum={header.value} length={2000} />, "wrap"],
              ]}
            />
          </Card>
        )}
      </div>
    </Dialog>
  );
}
