// Programs that write a record and read it back. No secret is ever put in one.
import type { Connection } from "../../../src/http/shapes/server.ts";

export interface Target
  extends Pick<Connection, "bootstrapServers" | "securityProtocol" | "needsCertificate" | "user"> {
  readonly topic: string;
  /** Whether the server's certificate is from an authority of one's own, which is in ca.pem. */
  readonly hasOwnAuthority: boolean;
}

const MODULE = "org.apache.kafka.common.security.scram.ScramLoginModule";
/** Every listener that asks for a login offers it, with or without TLS. */
const MECHANISM = "SCRAM-SHA-512";

/** A string of Python or Java. */
const text = (value: string): string => JSON.stringify(value);
const shellWord = (value: string): string =>
  /^[\w.:,=@-]+$/.test(value) ? value : `'${value.replaceAll("'", "'\\''")}'`;
const lines = (...all: (string | false)[]): string => all.filter((line) => line !== false).join("\n");

function traitsOf({ securityProtocol, hasOwnAuthority }: Target): {
  isSecured: boolean;
  logsIn: boolean;
  trusts: boolean;
} {
  const trusts = hasOwnAuthority && securityProtocol.endsWith("SSL");
  return { isSecured: securityProtocol !== "PLAINTEXT", logsIn: securityProtocol.startsWith("SASL"), trusts };
}

function python(target: Target): string {
  const { isSecured, logsIn, trusts } = traitsOf(target);
  return lines(
    logsIn && "import os\n",
    "from confluent_kafka import Consumer, Producer\n",
    "korvet = {",
    `    "bootstrap.servers": ${text(target.bootstrapServers)},`,
    isSecured && `    "security.protocol": "${target.securityProtocol}",`,
    logsIn && `    "sasl.mechanism": "${MECHANISM}",`,
    logsIn && `    "sasl.username": ${text(target.user)},`,
    logsIn && '    "sasl.password": os.environ["PASSWORD"],',
    trusts && '    "ssl.ca.location": "ca.pem",',
    target.needsCertificate && '    "ssl.certificate.location": "client.pem",\n    "ssl.key.location": "client.pem",',
    "}\n",
    "producer = Producer(korvet)",
    `producer.produce(${text(target.topic)}, '{"source": "Python"}')`,
    "producer.flush()\n",
    'consumer = Consumer({**korvet, "group.id": "hello-python", "auto.offset.reset": "earliest"})',
    `consumer.subscribe([${text(target.topic)}])`,
    "print(consumer.poll(30).value())",
    "consumer.close()",
  );
}

function spark(target: Target, isDatabricks = false): string {
  const { isSecured, logsIn, trusts } = traitsOf(target);
  const imports = lines(
    logsIn && !isDatabricks && "import os",
    (trusts || target.needsCertificate) && "from pathlib import Path",
  );
  const password = isDatabricks ? 'dbutils.secrets.get("korvet", "password")' : 'os.environ["PASSWORD"]';
  return lines(
    imports !== "" && `${imports}\n`,
    logsIn && `module = "${isDatabricks ? "kafkashaded." : ""}${MODULE}"`,
    logsIn && `user = ${text(target.user)}`,
    logsIn && String.raw`password = ${password}.replace("\\", "\\\\").replace('"', '\\"')`,
    "korvet = {",
    `    "kafka.bootstrap.servers": ${text(target.bootstrapServers)},`,
    isSecured && `    "kafka.security.protocol": "${target.securityProtocol}",`,
    logsIn && `    "kafka.sasl.mechanism": "${MECHANISM}",`,
    logsIn && `    "kafka.sasl.jaas.config": f'{module} required username="{user}" password="{password}";',`,
    trusts && '    "kafka.ssl.truststore.type": "PEM",',
    trusts && '    "kafka.ssl.truststore.certificates": Path("ca.pem").read_text(),',
    target.needsCertificate && '    "kafka.ssl.keystore.type": "PEM",',
    target.needsCertificate && '    "kafka.ssl.keystore.key": Path("client.pem").read_text(),',
    target.needsCertificate && '    "kafka.ssl.keystore.certificate.chain": Path("client.pem").read_text(),',
    "}\n",
    `rows = spark.createDataFrame([('{"source": "Spark"}',)], "value string")`,
    `rows.write.format("kafka").options(**korvet, topic=${text(target.topic)}).save()\n`,
    `source = spark.readStream.format("kafka").options(**korvet, subscribe=${text(target.topic)})`,
    'values = source.option("startingOffsets", "earliest").load().selectExpr("CAST(value AS STRING)")',
    isDatabricks
      ? "display(values)"
      : 'values.writeStream.format("console").trigger(availableNow=True).start().awaitTermination()',
  );
}

function java(target: Target): string {
  const { isSecured, logsIn, trusts } = traitsOf(target);
  const put = (name: string, value: string): string => `    korvet.put("${name}", ${text(value)});`;
  return lines(
    "import java.time.Duration;\nimport java.util.*;",
    ...["clients.consumer", "clients.producer", "common.serialization"].map(
      (part) => `import org.apache.kafka.${part}.*;`,
    ),
    "\npublic class Hello {",
    "  public static void main(String[] args) throws Exception {",
    "    var korvet = new Properties();",
    put("bootstrap.servers", target.bootstrapServers),
    isSecured && put("security.protocol", target.securityProtocol),
    logsIn && put("sasl.mechanism", MECHANISM),
    logsIn && String.raw`    var password = System.getenv("PASSWORD").replace("\\", "\\\\").replace("\"", "\\\"");`,
    logsIn && `    korvet.put("sasl.jaas.config", "${MODULE} required"`,
    logsIn && `        + ${text(` username=${text(target.user)} password="`)} + password + "\\";");`,
    trusts && put("ssl.truststore.type", "PEM"),
    trusts && put("ssl.truststore.location", "ca.pem"),
    target.needsCertificate && put("ssl.keystore.type", "PEM"),
    target.needsCertificate && put("ssl.keystore.location", "client.pem"),
    "\n    try (var producer = new KafkaProducer<>(korvet, new StringSerializer(), new StringSerializer())) {",
    `      producer.send(new ProducerRecord<>(${text(target.topic)}, ${text('{"source": "Java"}')})).get();`,
    "    }\n",
    put("group.id", "hello-java"),
    put("auto.offset.reset", "earliest"),
    "    try (var consumer = new KafkaConsumer<>(korvet, new StringDeserializer(), new StringDeserializer())) {",
    `      consumer.subscribe(List.of(${text(target.topic)}));`,
    "      consumer.poll(Duration.ofSeconds(30)).forEach(record -> System.out.println(record.value()));",
    "    }\n  }\n}",
  );
}

function kcat(target: Target): string {
  const { isSecured, logsIn, trusts } = traitsOf(target);
  const options = `${isSecured ? "-F kcat.conf " : ""}-b ${shellWord(target.bootstrapServers)} -t ${shellWord(target.topic)}`;
  return lines(
    isSecured && "(umask 077; cat > kcat.conf) <<EOF",
    isSecured && `security.protocol=${target.securityProtocol}`,
    logsIn && `sasl.mechanism=${MECHANISM}`,
    logsIn && `sasl.username=${target.user.replace(/[$`\\]/g, "\\$&")}`,
    logsIn && "sasl.password=$PASSWORD",
    trusts && "ssl.ca.location=ca.pem",
    target.needsCertificate && "ssl.certificate.location=client.pem\nssl.key.location=client.pem",
    isSecured && "EOF\n",
    `echo '{"source": "kcat"}' | kcat ${options} -P`,
    `kcat ${options} -C -e`,
  );
}

export const CLIENTS = {
  spark: { label: "Spark", needs: "PySpark, with the package org.apache.spark:spark-sql-kafka-0-10", write: spark },
  databricks: {
    label: "Databricks",
    needs: "A notebook whose cluster can reach this address",
    write: (target: Target) => spark(target, true),
  },
  python: { label: "Python", needs: "pip install confluent-kafka", write: python },
  java: { label: "Java", needs: "Hello.java, with org.apache.kafka:kafka-clients", write: java },
  kcat: { label: "kcat", needs: "A shell, with kcat", write: kcat },
};
