import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-hash-location";
import type { GroupDetail } from "../../../src/http/shapes/groups.ts";
import { call, url } from "../../api/http.ts";
import { isDenied, queryClient } from "../../api/queries.ts";
import { Chart } from "../../ui/chart.tsx";
import { DeleteDialog, Opener } from "../../ui/dialog.tsx";
import { clipped, compact, count } from "../../ui/format.ts";
import { Grid } from "../../ui/grid.tsx";
import { pathTo } from "../../ui/links.ts";
import { Card, Facts, Page } from "../../ui/page.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { GroupState } from "./groups.tsx";
import { ResetDialog } from "./reset.tsx";

type Watched = GroupDetail & { lags: { timeMs: number; lag: number | null }[] };

const EVERY_MS = 2000;
const HISTORY_MS = 15 * 60 * 1000;

export function GroupPage({ name }: { name: string }): ReactNode {
  const path = url`api/v1/groups/${name}`;
  const group = useQuery({
    queryKey: [path],
    async queryFn({ queryKey, signal }): Promise<Watched> {
      const detail = await call<GroupDetail>("GET", path, undefined, signal);
      const earlier = queryClient
        .getQueryData<Watched>(queryKey)
        ?.lags.filter(({ timeMs }) => timeMs > Date.now() - HISTORY_MS);
      return { ...detail, lags: [...(earlier ?? []), { timeMs: Date.now(), lag: detail.lag }] };
    },
    refetchInterval: ({ state }) => !isDenied(state.error) && EVERY_MS,
  });
  const remove = async (): Promise<void> => {
    await call("DELETE", path);
    navigate("/groups");
  };
  const deletion = (close: () => void): ReactNode => (
    <DeleteDialog noun="group" name={name} onDelete={remove} onClose={close}>
      Its committed offsets go, so its consumers will start afresh.
    </DeleteDialog>
  );
  const { data } = group;
  const actions = data && (
    <>
      <Opener dialog={deletion}>Delete</Opener>
      <Opener look="primary" icon="refresh" dialog={(close) => <ResetDialog group={data} onClose={close} />}>
        Reset offsets
      </Opener>
    </>
  );
  return (
    <Page title={name} parent={["Groups", "/groups"]} actions={actions}>
      <Loaded query={group}>{(watched) => <Detail {...watched} />}</Loaded>
    </Page>
  );
}

function Detail({ state, lag, lags, members, partitions }: Watched): ReactNode {
  const clients = new Map(members.map(({ memberId, clientId }) => [memberId, clientId]));
  return (
    <>
      <Facts
        as="stats"
        of={{
          State: <GroupState state={state} />,
          Lag: count(lag),
          Members: count(members.length),
          Partitions: count(partitions.length),
        }}
      />
      <Chart
        title="Lag, while this page is open"
        points={lags}
        format={compact}
        lines={{ Records: (point) => point.lag }}
      />
      <Card title="Offsets">
        <Grid
          label="Offsets"
          rows={partitions}
          empty={
            <Empty icon="topics" title="No offsets">
              They appear when a member commits.
            </Empty>
          }
          columns={[
            ["Topic", ({ topic }) => <Link href={pathTo("topics", topic)}>{topic}</Link>],
            ["Partition", ({ partition }) => partition, "number"],
            ["Read by", ({ memberId }) => clipped(clients.get(memberId ?? "") ?? "–")],
            ["Committed", ({ committedOffset }) => count(committedOffset), "number"],
            ["End", ({ endOffset }) => count(endOffset), "number"],
            ["Lag", (row) => count(row.lag), "number"],
          ]}
        />
      </Card>
      <Card title="Members">
        <Grid
          label="Members"
          rows={members}
          empty={
            <Empty icon="groups" title="No members">
              No consumer is running, so the offsets can be reset.
            </Empty>
          }
          columns={[
            ["Client", ({ clientId }) => clipped(clientId)],
            ["Host", ({ host }) => host, "mono"],
            ["Member", ({ memberId, instanceId }) => clipped(instanceId ?? memberId), "mono"],
            [
              "Assigned",
              ({ assignment }) =>
                clipped(assignment.map((own) => `${own.topic} (${own.partitions.join(", ")})`).join(", ")) || "–",
              "wrap",
            ],
          ]}
        />
      </Card>
    </>
  );
}
