import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Overview } from "../../../src/http/shapes/overview.ts";
import { isDenied, useGet } from "../../api/queries.ts";
import { Chart } from "../../ui/chart.tsx";
import { bytes, compact, count, duration, millis, plural, roundBytes } from "../../ui/format.ts";
import { Grid } from "../../ui/grid.tsx";
import { Card, Facts, Page } from "../../ui/page.tsx";
import { Badge, Loaded, Notice } from "../../ui/states.tsx";
import { FirstSteps } from "./first-steps.tsx";

const PROMISES = {
  strict: "An acknowledged write survives power loss.",
  relaxed: "An acknowledged write may be lost if the power fails.",
};

export function OverviewPage(): ReactNode {
  const overview = useGet<Overview>("api/v1/overview", 2000);
  if (isDenied(overview.error)) {
    return (
      <Page title="Overview">
        <Notice>
          Only admins see the traffic and health of the whole cluster. The <Link href="/topics">topics</Link>,{" "}
          <Link href="/groups">groups</Link> and <Link href="/tables">tables</Link> here are those that you have rights
          on.
        </Notice>
        <FirstSteps />
      </Page>
    );
  }
  const isCurrent = overview.isSuccess && overview.failureCount === 0;
  const problems = overview.data?.problems.length ?? 0;
  const health =
    problems > 0 ? <Badge tone="bad">{plural(problems, "problem")}</Badge> : <Badge tone="good">All is well</Badge>;
  return (
    <Page title="Overview" about="The whole cluster, over the last 15 minutes." actions={isCurrent && health}>
      <Loaded query={overview}>{(data) => <Dashboard {...data} />}</Loaded>
    </Page>
  );
}

function Dashboard({ points, brokers, topics, partitions, store, problems, lostRecords }: Overview): ReactNode {
  const now = points.at(-1);
  return (
    <>
      {problems.map((problem) => (
        <Notice key={problem} tone="bad">
          {problem}
        </Notice>
      ))}
      {topics === 0 && <FirstSteps />}
      <Facts
        as="stats"
        of={{
          "Records in": `${compact(now?.recordsIn ?? 0)}/s`,
          "Records out": `${compact(now?.recordsOut ?? 0)}/s`,
          "Produce p99": millis(now?.produceP99Ms),
          Topics: count(topics),
          Partitions: count(partitions),
          Brokers: count(brokers.length),
        }}
      />
      <div className="pair">
        <Chart
          title="Records a second"
          points={points}
          format={compact}
          lines={{ In: (at) => at.recordsIn, Out: (at) => at.recordsOut }}
        />
        <Chart
          title="Bytes a second"
          points={points}
          format={roundBytes}
          lines={{ In: (at) => at.bytesIn, Out: (at) => at.bytesOut }}
        />
        <Chart
          title="Latency, p99"
          points={points}
          format={millis}
          lines={{ Produce: (at) => at.produceP99Ms, Fetch: (at) => at.fetchP99Ms, Store: (at) => at.storeP99Ms }}
        />
        <Chart
          title="Requests a second"
          points={points}
          format={compact}
          lines={{ All: (at) => at.requests, Errors: (at) => at.errors }}
        />
        <Card title="Brokers">
          <Grid
            label="Brokers"
            rows={brokers}
            columns={[
              ["Node", ({ nodeId }) => nodeId],
              ["Address", ({ address }) => address, "mono"],
              [
                "Up for",
                ({ status }) =>
                  status ? <Badge tone="good">{duration(status.uptimeMs)}</Badge> : <Badge tone="bad">No answer</Badge>,
              ],
              ["Connections", ({ status }) => count(status?.connections), "number"],
            ]}
          />
        </Card>
        <Card
          title="Store"
          actions={<Badge tone={store.isHealthy ? "good" : "bad"}>{store.isHealthy ? "Healthy" : "Failing"}</Badge>}
        >
          <Facts
            of={{
              Location: store.description,
              Durability: (
                <>
                  <Badge tone={store.durability === "strict" ? "good" : "warn"}>{store.durability}</Badge>{" "}
                  {PROMISES[store.durability]}
                </>
              ),
              Free: roomOf(store),
              "Lost records": lostRecords > 0 ? <Badge tone="bad">{count(lostRecords)}</Badge> : null,
            }}
          />
        </Card>
      </div>
    </>
  );
}

/** A disk has no capacity of its own, as other files share it. */
function roomOf({ spareBytes, capacityBytes }: Overview["store"]): string | null {
  if (spareBytes === null) return null;
  return capacityBytes === null ? bytes(spareBytes) : `${bytes(spareBytes)} of ${bytes(capacityBytes)}`;
}
