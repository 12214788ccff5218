import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { RecordExport, RecordPage, ShownRecord } from "../../../src/http/shapes/records.ts";
import type { TopicDetail } from "../../../src/http/shapes/topics.ts";
import { download, send, url } from "../../api/http.ts";
import { queryClient } from "../../api/queries.ts";
import { Button } from "../../ui/controls.tsx";
import { count, moment, plural } from "../../ui/format.ts";
import { Grid, Pager } from "../../ui/grid.tsx";
import { Card } from "../../ui/page.tsx";
import { Badge, Empty, Failure, Loaded, Notice } from "../../ui/states.tsx";
import { Glimpse } from "./datum.tsx";
import { PAGE_LENGTH, placeOf, readPage, readTail, type Selection } from "./paging.ts";
import { RecordDialog } from "./record.tsx";
import { SelectionForm } from "./selection.tsx";

const EXPORT_LIMIT = 10_000;

export function Records({ topic: { name, partitions } }: { topic: TopicDetail }): ReactNode {
  /** `cursors` lead to each page after the first. `atMs` has a search that is repeated read anew. */
  const [view, setView] = useState({ selection: {} as Selection, cursors: [] as string[], isLive: false, atMs: 0 });
  const [opened, setOpened] = useState<ShownRecord>();
  const { selection, cursors, isLive } = view;
  const page = useQuery({
    queryKey: ["records", name, view],
    queryFn: ({ queryKey, signal }): Promise<RecordPage> =>
      isLive
        ? readTail(name, selection, queryClient.getQueryData(queryKey), signal)
        : readPage(name, { ...selection, cursor: cursors.at(-1) }, signal),
    refetchInterval: isLive && !opened && 1000,
    placeholderData: (last) => last,
    gcTime: 0,
  });
  const csv = useMutation({
    mutationFn: async () =>
      download(
        `${name}.csv`,
        await send("POST", url`api/v1/topics/${name}/records/export`, {
          ...selection,
          limit: EXPORT_LIMIT,
        } satisfies RecordExport),
      ),
  });
  const turnTo = (next: string[]) => () => page.isPlaceholderData || setView({ ...view, cursors: next });

  return (
    <Card>
      <SelectionForm
        partitions={partitions.length}
        isBusy={page.isPlaceholderData}
        onSearch={(chosen) =>
          setView({
            selection: chosen,
            cursors: [],
            isLive: isLive && chosen.direction !== "forward",
            atMs: Date.now(),
          })
        }
      >
        <Button icon={isLive ? "pause" : "play"} onClick={() => setView({ ...view, cursors: [], isLive: !isLive })}>
          {isLive ? "Stop tail" : "Live tail"}
        </Button>
        <Button
          icon="download"
          title={`Up to ${count(EXPORT_LIMIT)} records of this search`}
          aria-busy={csv.isPending}
          onClick={() => csv.isPending || csv.mutate()}
        >
          Export CSV
        </Button>
      </SelectionForm>
      <Failure error={csv.error} />
      <Loaded query={page}>
        {({ records, next, scanned, remaining, skippedPartitions }) => (
          <>
            {skippedPartitions.length > 0 && (
              <Notice tone="warn">Not read, as they are down: partitions {skippedPartitions.join(", ")}.</Notice>
            )}
            <Grid
              label="Records"
              rows={records}
              keyOf={placeOf}
              pageLength={PAGE_LENGTH}
              empty={<NoRecords selection={selection} hasMore={remaining > 0 && !isLive} />}
              columns={[
                [
                  "Time",
                  (record) => (
                    <button
                      type="button"
                      className="link"
                      aria-label={`Open record ${placeOf(record)}`}
                      onClick={() => setOpened(record)}
                    >
                      {moment(record.timestampMs)}
                    </button>
                  ),
                  "mono",
                ],
                ["Partition", ({ partition }) => partition, "number"],
                ["Offset", ({ offset }) => offset, "number"],
                ["Key", ({ key }) => <Glimpse datum={key} length={32} />, "mono"],
                ["Value", ({ value }) => <Glimpse datum={value} length={300} />, "fill"],
              ]}
            />
            {isLive ? (
              <footer className="pager">
                <Badge tone="good">Live</Badge> The newest {PAGE_LENGTH} records, as they come.
              </footer>
            ) : (
              (scanned > 0 || cursors.length > 0) && (
                <Pager
                  onBack={cursors.length > 0 && turnTo(cursors.slice(0, -1))}
                  onNext={remaining > 0 && turnTo([...cursors, next])}
                >
                  {plural(records.length, "record")}
                  {selection.filter && ` found in ${plural(scanned, "offset")}`}.{" "}
                  {remaining > 0 ? `${plural(remaining, "offset")} to go.` : "That is the end."}
                </Pager>
              )
            )}
          </>
        )}
      </Loaded>
      {opened && <RecordDialog topic={name} glimpsed={opened} onClose={() => setOpened(undefined)} />}
    </Card>
  );
}

function NoRecords({
  selection: { filter, from, partition },
  hasMore,
}: {
  selection: Selection;
  hasMore: boolean;
}): ReactNode {
  if (hasMore)
    return (
      <Empty icon="search" title="Nothing so far">
        Press Next to search further.
      </Empty>
    );
  if (filter || from || partition !== undefined)
    return (
      <Empty icon="search" title="No record matches">
        Change the filter, the partition or the start.
      </Empty>
    );
  return (
    <Empty icon="topics" title="No records yet">
      Press Produce to write one, or <Link href="/connect">connect a Kafka client</Link>.
    </Empty>
  );
}
