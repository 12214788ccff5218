import { type ReactNode, useRef, useState } from "react";
import type { GroupDetail, GroupMoves, GroupReset } from "../../../src/http/shapes/groups.ts";
import { call, url } from "../../api/http.ts";
import { Field, numberIn, type Values } from "../../ui/controls.tsx";
import { FormDialog } from "../../ui/dialog.tsx";
import { count } from "../../ui/format.ts";
import { Grid } from "../../ui/grid.tsx";
import { Card } from "../../ui/page.tsx";
import { PositionFields, positionIn } from "../../ui/position.tsx";
import { Notice } from "../../ui/states.tsx";

const PLACES = { earliest: "The oldest record", latest: "The end", time: "A time", offset: "An offset" };

/** Nothing moves until the moves have been shown for the fields as they now are. */
export function ResetDialog({ group, onClose }: { group: GroupDetail; onClose: () => void }): ReactNode {
  const [preview, setPreview] = useState<GroupMoves>();
  const edits = useRef(0);
  async function submit(values: Values): Promise<"stay" | undefined> {
    const topics = values("topic") ? [values("topic")] : undefined;
    const reset: GroupReset = {
      to: positionIn(values),
      topics,
      partition: numberIn(values("partition")),
      dryRun: !preview,
    };
    const editsThen = edits.current;
    const moves = await call<GroupMoves>("POST", url`api/v1/groups/${group.name}/reset`, reset);
    if (preview) return undefined;
    if (edits.current === editsThen) setPreview(moves);
    return "stay";
  }
  function forget(): void {
    edits.current++;
    setPreview(undefined);
  }
  return (
    <FormDialog
      title="Reset offsets"
      isWide
      action={preview ? "Reset" : "Preview"}
      isDangerous={Boolean(preview)}
      onChange={forget}
      onSubmit={submit}
      onClose={onClose}
    >
      {group.members.length > 0 && (
        <Notice tone="warn">
          This group has members. You can preview a reset, but must stop its consumers to make it.
        </Notice>
      )}
      <div className="pair">
        <Field label="Topic">
          <select name="topic">
            <option value="">All of the group's</option>
            {Array.from(new Set(group.partitions.map(({ topic }) => topic)), (topic) => (
              <option key={topic}>{topic}</option>
            ))}
          </select>
        </Field>
        <Field label="Partition">
          <input name="partition" type="number" min={0} placeholder="All" />
        </Field>
        <PositionFields label="Move to" kinds={PLACES} />
      </div>
      {preview && (
        <Card>
          <Grid
            label="Moves"
            rows={preview.moves}
            pageLength={8}
            columns={[
              ["Topic", ({ topic }) => topic],
              ["Partition", ({ partition }) => partition, "number"],
              ["From", ({ oldOffset }) => count(oldOffset), "number"],
              ["To", ({ offset }) => count(offset), "number"],
              ["Effect", ({ oldOffset, offset }) => effectOf(offset - (oldOffset ?? offset))],
            ]}
          />
        </Card>
      )}
    </FormDialog>
  );
}

const effectOf = (step: number): string =>
  step === 0 ? "–" : step > 0 ? `Skips ${count(step)}` : `Reads ${count(-step)} again`;
