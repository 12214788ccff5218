import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { GroupList } from "../../../src/http/shapes/groups.ts";
import { url } from "../../api/http.ts";
import { useGet } from "../../api/queries.ts";
import { Search } from "../../ui/controls.tsx";
import { clipped, count } from "../../ui/format.ts";
import { Grid } from "../../ui/grid.tsx";
import { pathTo } from "../../ui/links.ts";
import { Card, Page } from "../../ui/page.tsx";
import { Badge, Empty, Loaded, NoMatch, Tally } from "../../ui/states.tsx";

export function GroupState({ state }: { state: string }): ReactNode {
  return (
    <Badge tone={state === "Stable" ? "good" : state === "Empty" || state === "Dead" ? "plain" : "warn"}>{state}</Badge>
  );
}

export function GroupsPage(): ReactNode {
  const [search, setSearch] = useState("");
  const list = useGet<GroupList>(url`api/v1/groups?search=${search}`, 5000);
  const none = (
    <Empty icon="groups" title="No consumer groups yet">
      A group appears when a consumer joins it. <Link href="/connect/python">Connect</Link> has one ready to run. Groups
      that you have no right on are not listed.
    </Empty>
  );
  return (
    <Page title="Groups" about="Consumer groups, and how far each is behind.">
      <Card
        actions={
          <>
            <Search label="Search groups" value={search} onChange={setSearch} />
            <Tally noun="group" listed={list.data?.groups.length} total={list.data?.total} />
          </>
        }
      >
        <Loaded query={list}>
          {({ groups }) => (
            <Grid
              label="Groups"
              rows={groups}
              keyOf={({ name }) => name}
              empty={search ? <NoMatch noun="group" /> : none}
              columns={[
                ["Name", ({ name }) => <Link href={pathTo("groups", name)}>{clipped(name)}</Link>],
                ["State", ({ state }) => <GroupState state={state} />],
                ["Topics", ({ topics }) => clipped(topics.join(", ")) || "–"],
                ["Members", ({ members }) => count(members), "number"],
                ["Lag", ({ lag }) => count(lag), "number"],
              ]}
            />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
