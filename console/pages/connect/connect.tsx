import { type ReactNode, useState } from "react";
import type { Connection } from "../../../src/http/shapes/server.ts";
import { useConnection, useTakesPasswords } from "../../api/queries.ts";
import { Code } from "../../ui/code.tsx";
import { Field } from "../../ui/controls.tsx";
import { Card, Facts, Page, Tabs } from "../../ui/page.tsx";
import { Loaded, Notice } from "../../ui/states.tsx";
import { CLIENTS } from "./snippets.ts";

const TABS = Object.fromEntries(Object.entries(CLIENTS).map(([id, { label }]) => [id, label]));

export function ConnectPage({ tab = "" }: { tab?: string | undefined }): ReactNode {
  const client = Object.hasOwn(CLIENTS, tab) ? (tab as keyof typeof CLIENTS) : "spark";
  return (
    <Page title="Connect" about="Any Kafka client works. These snippets have this server's address and security.">
      <Loaded query={useConnection()}>{(connection) => <Snippets connection={connection} client={client} />}</Loaded>
    </Page>
  );
}

function Snippets({ connection, client }: { connection: Connection; client: keyof typeof CLIENTS }): ReactNode {
  const { bootstrapServers, securityProtocol, saslMechanisms, user } = connection;
  const [topic, setTopic] = useState("");
  const [hasOwnAuthority, setOwnAuthority] = useState(false);
  const { label, needs, write } = CLIENTS[client];
  const registrySecret = useTakesPasswords() ? "PASSWORD" : "TOKEN";
  const isLocal = /^(127\.[\d.]+|localhost|\[::1\]):/.test(bootstrapServers);
  const place = client === "databricks" ? "the secret password of the scope korvet" : "the variable PASSWORD";
  return (
    <>
      <Card>
        <Facts
          of={{
            "Bootstrap servers": <code>{bootstrapServers}</code>,
            Security: <code>{[securityProtocol, ...saslMechanisms].join(", ")}</code>,
            "Schema registry": (
              <>
                <code>{location.origin}</code>
                {saslMechanisms.length > 0 && (
                  <>
                    , with <code>basic.auth.user.info</code> set to <code>{`${user}:${registrySecret}`}</code>
                  </>
                )}
              </>
            ),
          }}
        />
      </Card>
      <Tabs base="/connect" tabs={TABS} current={client} />
      {client === "databricks" && isLocal && (
        <Notice tone="warn">
          Only the server's own machine can reach this address. docs/public-address.md says how to give it one that
          Databricks can reach.
        </Notice>
      )}
      {saslMechanisms.length > 0 && (
        <Notice>
          Put {user === "admin" ? "the admin token" : `the password of ${user}`} in {place}.
          {user !== "admin" &&
            " The user needs ACLs to write and read the topic, and to read the group, if the snippet names one."}
        </Notice>
      )}
      {connection.needsCertificate && (
        <Notice>This server asks for a client certificate. Put it, and then its key in PKCS #8, in client.pem.</Notice>
      )}
      <Card title={label} actions={<small>{needs}</small>}>
        <div className="toolbar">
          <Field label="Topic">
            <input placeholder="greetings" value={topic} onChange={({ target }) => setTopic(target.value.trim())} />
          </Field>
          {securityProtocol.endsWith("SSL") && (
            <label className="check">
              <input
                type="checkbox"
                checked={hasOwnAuthority}
                onChange={({ target }) => setOwnAuthority(target.checked)}
              />
              The certificate is from our own authority, which is in ca.pem
            </label>
          )}
        </div>
        <Code
          label={`the ${label} snippet`}
          text={write({ ...connection, topic: topic || "greetings", hasOwnAuthority })}
        />
      </Card>
    </>
  );
}
