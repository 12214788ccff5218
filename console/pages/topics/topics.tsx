import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { TopicList } from "../../../src/http/shapes/topics.ts";
import { url } from "../../api/http.ts";
import { useGet } from "../../api/queries.ts";
import { Search } from "../../ui/controls.tsx";
import { count } from "../../ui/format.ts";
import { Grid } from "../../ui/grid.tsx";
import { pathTo } from "../../ui/links.ts";
import { Card, Page } from "../../ui/page.tsx";
import { Empty, Loaded, NoMatch, Tally } from "../../ui/states.tsx";
import { CreateTopic } from "./create-topic.tsx";

export function TopicsPage(): ReactNode {
  const [search, setSearch] = useState("");
  const list = useGet<TopicList>(url`api/v1/topics?search=${search}`, 5000);
  const none = (
    <Empty icon="topics" title="No topics yet">
      Create one here, or <Link href="/connect">connect a Kafka client</Link>. Topics that you have no right on are not
      listed.
    </Empty>
  );
  return (
    <Page title="Topics" about="Streams of records, each of which can land in a table." actions={<CreateTopic />}>
      <Card
        actions={
          <>
            <Search label="Search topics" value={search} onChange={setSearch} />
            <Tally noun="topic" listed={list.data?.topics.length} total={list.data?.total} />
          </>
        }
      >
        <Loaded query={list}>
          {({ topics }) => (
            <Grid
              label="Topics"
              rows={topics}
              keyOf={({ name }) => name}
              empty={search ? <NoMatch noun="topic" /> : none}
              columns={[
                ["Name", ({ name }) => <Link href={pathTo("topics", name)}>{name}</Link>],
                ["Lands in", ({ table }) => (table ? <Link href={pathTo("tables", table)}>{table}</Link> : "–")],
                ["Partitions", ({ partitions }) => count(partitions), "number"],
                ["Records", ({ records }) => count(records), "number"],
              ]}
            />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
