import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-hash-location";
import type { Produced } from "../../../src/http/shapes/records.ts";
import type { TopicDetail } from "../../../src/http/shapes/topics.ts";
import { call, url } from "../../api/http.ts";
import { useGet } from "../../api/queries.ts";
import { DeleteDialog, Opener } from "../../ui/dialog.tsx";
import { count, plural } from "../../ui/format.ts";
import { pathTo } from "../../ui/links.ts";
import { Page, Tabs } from "../../ui/page.tsx";
import { Loaded } from "../../ui/states.tsx";
import { Produce, Written } from "./produce.tsx";
import { Records } from "./records.tsx";
import { Configs, Landing, Partitions } from "./settings.tsx";

const TABS = { records: "Records", table: "Table", partitions: "Partitions", configs: "Configs" };

export function TopicPage({ name, tab = "records" }: { name: string; tab?: string | undefined }): ReactNode {
  const topic = useGet<TopicDetail>(url`api/v1/topics/${name}`, 3000);
  const [written, setWritten] = useState<Produced>();
  const remove = async (): Promise<void> => {
    await call("DELETE", url`api/v1/topics/${name}`);
    navigate("/topics");
  };
  const deletion = (close: () => void): ReactNode => (
    <DeleteDialog noun="topic" name={name} onDelete={remove} onClose={close}>
      All of its records go, and cannot be brought back. A table that it lands in stays.
    </DeleteDialog>
  );
  const actions = topic.data && (
    <>
      <Opener dialog={deletion}>Delete</Opener>
      <Produce topic={topic.data} onWritten={setWritten} />
    </>
  );
  return (
    <Page
      title={name}
      parent={["Topics", "/topics"]}
      about={topic.data && <Summary {...topic.data} />}
      actions={actions}
    >
      <Loaded query={topic}>
        {(detail) => (
          <>
            <Tabs base={pathTo("topics", name)} tabs={TABS} current={tab} />
            {written && tab !== "table" && <Written topic={detail} {...written} />}
            {tab === "records" && <Records topic={detail} />}
            {tab === "table" && <Landing topic={detail} />}
            {tab === "partitions" && <Partitions topic={detail} />}
            {tab === "configs" && <Configs topic={detail} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Summary({ partitions, table }: TopicDetail): ReactNode {
  const records = partitions.reduce(
    (sum, { startOffset, endOffset }) => sum + (endOffset ?? 0) - (startOffset ?? 0),
    0,
  );
  const down = partitions.filter(({ problem }) => problem).length;
  return (
    <>
      {plural(records, "record")} in {plural(partitions.length, "partition")}
      {down > 0 && <span className="problem"> ({count(down)} down)</span>}
      {table && (
        <>
          , landing in <Link href={pathTo("tables", table)}>{table}</Link>
        </>
      )}
    </>
  );
}
