// The configs of Kafka's Java clients that Spark passes on, and that have no effect here or cannot be honoured.
import type { Options } from "../../options.ts";

const IGNORED: readonly [reason: string, names: RegExp][] = [
  ["only committed records are read", /^isolation\.level$/],
  [
    "Korvet joins no group, and keeps its position in the sink",
    /^(group\.\w+(\.\w+)?|session\.timeout\.ms|heartbeat\.interval\.ms|max\.poll\.\w+(\.ms)?|partition\.assignment\.strategy|enable\.auto\.commit|auto\.commit\.interval\.ms)$/,
  ],
  [
    "writes are idempotent, and wait for all replicas",
    /^(acks|enable\.idempotence|max\.in\.flight\.requests\.per\.connection)$/,
  ],
  [
    "Korvet sizes its own requests",
    /^(fetch\.(min|max)\.bytes|fetch\.max\.wait\.ms|max\.partition\.fetch\.bytes|(send|receive)\.buffer\.bytes|batch\.size|linger\.ms|buffer\.memory|max\.request\.size|compression\.\w+\.level)$/,
  ],
  [
    "Korvet times its own connections and retries",
    /^(retries|(retry|reconnect)\.backoff(\.max)?\.ms|(default\.api|delivery)\.timeout\.ms|max\.block\.ms|connections\.max\.idle\.ms|socket\.connection\.setup\.timeout(\.max)?\.ms|metadata\.(max\.(age|idle)\.ms|recovery\.[\w.]+))$/,
  ],
  [
    "it tunes only Kafka's Java client",
    /^(client\.(rack|dns\.lookup)|check\.crcs|allow\.auto\.create\.topics|exclude\.internal\.topics|metrics?\.[\w.]+|enable\.metrics\.push|partitioner\.(adaptive|availability)\.[\w.]+|security\.providers)$/,
  ],
  [
    "TLS is 1.2 or 1.3, with the ciphers of Node.js",
    /^ssl\.(protocol|enabled\.protocols|cipher\.suites|provider|(key|trust)manager\.algorithm|secure\.random\.implementation)$/,
  ],
];

const REFUSED: readonly [reason: string, names: RegExp, fix?: string][] = [
  ["Spark refuses it too", /^auto\.offset\.reset$/, "Use startingOffsets."],
  ["keys and values are bytes, as in Spark", /^(key|value)\.(de)?serializer$/],
  ["Korvet cannot run Java classes", /\.class(es)?$/],
  ["records are not written in transactions", /^transaction(al\.id|\.timeout\.ms)$/],
  ["keys always choose their partitions", /^partitioner\.ignore\.keys$/],
  ["logins are by PLAIN or SCRAM", /^sasl\.(kerberos|oauthbearer|login)\./],
];

export function settleClientOptions(options: Options): void {
  for (const name of options.names) {
    const config = /^kafka\.(.+)/.exec(name.toLowerCase())?.[1] ?? "";
    for (const [reason, names] of IGNORED) if (names.test(config)) options.ignore(name, reason);
    for (const [reason, names, fix] of REFUSED) if (names.test(config)) options.refuse(name, reason, fix);
  }
}
