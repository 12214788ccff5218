import { readFileSync, writeFileSync } from "node:fs";
import { kafkaClass } from "../../test/interop/tools/kafka-server.ts";
import { serverCertificate } from "../../test/support/certificates.ts";
import { type KorvetServer, korvet } from "../../test/support/korvet-server.ts";
import { freePort } from "../../test/support/ports.ts";
import { run } from "../../test/support/program.ts";
import { scratchFolder } from "../../test/support/scratch.ts";
import { addUser } from "../../test/support/secured-server.ts";
import { benchmark } from "../benchmark.ts";
import { type Defer, withCleanUp } from "../clean-up.ts";
import { inRounds, turnsOf, warmUp } from "../rounds.ts";
import { type Contender, enter, type Fsync, type Store, startKafka, startKorvet } from "./contenders.ts";
import { type DuelPlan, describeDuel, modesOf, QUICK_DUEL, withDuelOptions } from "./duel.ts";
import { inNewTopic, MEASURES, throughputTurn, withPeakMemory } from "./turns.ts";

type Files = Awaited<ReturnType<typeof serverCertificate>>;

const USER = "loader";

async function allowUser(connection: string[], env?: Record<string, string>) {
  const rights = `${USER} --topic-prefix bench- --producer --consumer --operation Delete`;
  const program = korvet(["acls", "add", ...rights.split(" "), ...connection], { env });
  if ((await program.exited) !== 0) throw program.failure("failed");
}

async function securedKorvet(fsync: Fsync, store: Store, { caFile, certFile, keyFile }: Files): Promise<Contender> {
  const env = { KORVET_AUTH: "sasl", KORVET_TLS_CERT_FILE: certFile, KORVET_TLS_KEY_FILE: keyFile };
  const contender = await startKorvet(fsync, store, env);
  const server = contender.server as KorvetServer;
  const { password } = await addUser(server, USER);
  await allowUser([], server.env);
  return { ...contender, entrance: { bootstrap: server.bootstrap, login: { caFile, user: USER, password } } };
}

/** Its plain listener serves only the set-up and Kafka itself. */
async function securedKafka(fsync: Fsync, { caFile, certFile, keyFile }: Files): Promise<Contender> {
  const [bootstrap, keystore, password] = [`127.0.0.1:${await freePort()}`, `${keyFile}.pem`, "of-the-loader"];
  writeFileSync(keystore, readFileSync(keyFile, "utf8") + readFileSync(certFile, "utf8"));
  const config = {
    "ssl.keystore.type": "PEM",
    "ssl.keystore.location": keystore,
    "sasl.enabled.mechanisms": "SCRAM-SHA-512",
    "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config":
      "org.apache.kafka.common.security.scram.ScramLoginModule required;",
    "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL",
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "super.users": "User:ANONYMOUS",
  };
  const contender = await startKafka(fsync, config, [`SASL_SSL://${bootstrap}`]);
  const plain = ["--bootstrap-server", contender.server.bootstrap];
  const secret = ["--alter", "--user", USER, "--add-config", `SCRAM-SHA-512=[password=${password}]`];
  await run("java", [...(await kafkaClass("kafka.admin.ConfigCommand")), ...plain, ...secret]);
  await allowUser(plain);
  return { ...contender, entrance: { bootstrap, login: { caFile, user: USER, password } } };
}

async function duel(defer: Defer, fsync: Fsync, plan: DuelPlan) {
  const files = await serverCertificate(scratchFolder().path);
  const both = [
    await enter(defer, securedKorvet(fsync, plan.store, files)),
    await enter(defer, securedKafka(fsync, files)),
  ];
  const turns = turnsOf(both, (each) => withPeakMemory(each, () => inNewTopic(each, plan, throughputTurn)));
  await warmUp(plan.warmUps, turns);
  return inRounds(plan.turns, turns);
}

const command = benchmark<DuelPlan>("secured", {
  measures: MEASURES,
  quick: QUICK_DUEL,
  method: (plan) => [
    ...describeDuel(plan),
    "- Both servers: SASL_SSL with the same certificate and their default ciphers, SCRAM-SHA-512, and ACLs enforced. " +
      "The client's user is no admin, and has ACLs on a topic prefix.",
  ],
  async contest({ report }, plan) {
    for (const fsync of modesOf(plan)) report(`fsync ${fsync}`, await withCleanUp((defer) => duel(defer, fsync, plan)));
  },
});

export const secured = withDuelOptions(command).description(
  "Throughput over SASL_SSL with ACLs, beside Apache Kafka with the same set-up; 4 minutes",
);
