// confluent-kafka's serializers produce to landed topics and pipelines, and deltalake reads the tables.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { CatalogClient } from "../../../src/catalog/catalog-client.ts";
import { KorvetServer, korvet } from "../../support/korvet-server.ts";
import { freePort } from "../../support/ports.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { addUser, apiOf } from "../../support/secured-server.ts";
import { batchOf, wireTo } from "../../support/wire.ts";
import { PATIENTLY } from "../tools/patience.ts";
import { PythonSession, startDeltalake } from "../tools/python-session.ts";
import { FULL } from "../tools/tier.ts";
import { registryPython } from "./python.ts";

const TOKEN = "a-token-for-the-tests";
const folder = scratchFolder();
const urlOf = (server: KorvetServer) => `http://127.0.0.1:${server.env.KORVET_HTTP_PORT}`;
let [server, outside]: KorvetServer[] = [];
let [client, reader]: PythonSession[] = [];

beforeAll(async () => {
  client = new PythonSession(await registryPython(), { cwd: folder.path });
  [server, outside, reader] = await Promise.all([
    KorvetServer.start({ KORVET_WAREHOUSE: folder.path }),
    KorvetServer.start({ KORVET_AUTH: "sasl", KORVET_ADMIN_TOKEN: TOKEN }),
    startDeltalake(),
  ]);
  await client.eval(
    `
    import json, sys, importlib
    from datetime import date, datetime, timezone
    from decimal import Decimal
    from confluent_kafka import Producer
    from confluent_kafka.admin import AdminClient, NewTopic
    from confluent_kafka.serialization import SerializationContext
    from confluent_kafka.schema_registry import SchemaRegistryClient
    from confluent_kafka.schema_registry.avro import AvroSerializer
    from confluent_kafka.schema_registry.json_schema import JSONSerializer
    from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
    admin, producer = AdminClient({"bootstrap.servers": bootstrap}), Producer({"bootstrap.servers": bootstrap})
    registry = SchemaRegistryClient({"url": url})
    def land(topic, **configs):
        configs = {"delta.table": topic, "delta.value.format": "registry", "delta.flush.ms": "1", **configs}
        admin.create_topics([NewTopic(topic, 1, config=configs)])[topic].result()
    def send(topic, serializer, value, key=None):
        producer.produce(topic, serializer(value, SerializationContext(topic, "value")) if serializer else value, key)
        assert producer.flush(60) == 0
    def avro(registry, **fields):
        fields = [{"name": name, "type": kind, **({"default": None} if kind == ["null", "string"] else {})} for name, kind in fields.items()]
        return AvroSerializer(registry, json.dumps({"type": "record", "name": "Order", "fields": fields}))`,
    { bootstrap: server.bootstrap, url: urlOf(server) },
  );
});
afterAll(async () => {
  await Promise.all([client?.stop(), reader?.stop(), server?.remove(), outside?.remove()]);
  folder.remove();
});

/** By column: its Delta type, and then each row's value as Python prints it. Waits for the record at `lastOffset`. */
const columnsOf = (table: string, lastOffset: number) =>
  vi.waitFor(
    () =>
      reader.eval(
        `
        import json
        table = DeltaTable(path)
        rows = table.to_pyarrow_table().sort_by("_offset")
        assert rows["_offset"][-1].as_py() == lastOffset
        def spelt(t):
            if isinstance(t, str): return t
            inner = [f["name"] + " " + spelt(f["type"]) for f in t.get("fields", [])] + [spelt(t[k]) for k in ("keyType", "valueType", "elementType") if k in t]
            return t["type"] + "<" + ", ".join(inner) + ">"
        fields = [f for f in json.loads(table.schema().to_json())["fields"] if f["name"] not in ("_key", "_partition", "_offset", "_timestamp", "_headers")]
        {f["name"]: [spelt(f["type"])] + [None if v is None else str(v) for v in rows[f["name"]].to_pylist()] for f in fields}`,
        { path: join(folder.path, "main/default", table), lastOffset },
      ),
    PATIENTLY,
  );

test("Avro lands with its schema's types, through an evolution", async () => {
  await client.eval(`
    land("orders")
    kinds = dict(
        big="long", raw="bytes", ratio="float", either=["null", "int", "string"],
        price={"type": "bytes", "logicalType": "decimal", "precision": 30, "scale": 4},
        day={"type": "int", "logicalType": "date"}, at={"type": "long", "logicalType": "timestamp-micros"},
        state={"type": "enum", "name": "State", "symbols": ["NEW", "PAID"]}, stock={"type": "map", "values": "double"},
        lines={"type": "array", "items": {"type": "record", "name": "Line", "fields": [{"name": "sku", "type": "string"}]}})
    row = dict(id=1, gone="x", big=-2**63, raw=b"\\xff\\x00", ratio=float("-inf"), either="a", price=Decimal("-12345678901234567890.0001"),
        day=date(1, 1, 1), at=datetime(1969, 12, 31, 23, 59, 59, 999999, timezone.utc), state="PAID", stock={"a": float("nan")}, lines=[{"sku": "é"}])
    first = avro(registry, id="int", gone="string", **kinds)
    send("orders", first, row)`);
  const columns = {
    big: ["long", "-9223372036854775808"],
    raw: ["binary", "b'\\xff\\x00'"],
    ratio: ["float", "-inf"],
    either: ["struct<member0 integer, member1 string>", "{'member0': None, 'member1': 'a'}"],
    price: ["decimal(30,4)", "-12345678901234567890.0001"],
    day: ["date", "0001-01-01"],
    at: ["timestamp", "1969-12-31 23:59:59.999999+00:00"],
    state: ["string", "PAID"],
    stock: ["map<string, double>", "[('a', nan)]"],
    lines: ["array<struct<sku string>>", "[{'sku': 'é'}]"],
    _rescued_data: ["string", null],
    _raw_value: ["binary", null],
  };
  expect(await columnsOf("orders", 0)).toEqual({ ...columns, id: ["integer", "1"], gone: ["string", "x"] });

  await client.eval(`
    send("orders", avro(registry, id="long", note=["null", "string"], **kinds), {**row, "id": 2**53 + 1, "note": "new"})
    send("orders", first, row)`);
  expect(await columnsOf("orders", 2)).toEqual({
    ...Object.fromEntries(Object.entries(columns).map(([name, [type, value]]) => [name, [type, value, value, value]])),
    id: ["long", "1", "9007199254740993", "1"],
    gone: ["string", "x", null, "x"],
    note: ["string", null, "new", null],
  });
});

test("Protobuf lands by its message's index, with proto3's defaults", async () => {
  writeFileSync(
    join(folder.path, "shop.proto"),
    `syntax = "proto3"; import "google/protobuf/timestamp.proto";
    message Other { bool flag = 1; }
    message Shop { message Visit {
      enum Kind { WALK = 0; RIDE = 1; }
      uint64 id = 1; Kind kind = 2; optional int32 age = 3; oneof paid { string card = 4; uint32 cash = 5; }
      google.protobuf.Timestamp at = 6; map<int32, bytes> marks = 7; repeated sint64 steps = 8; Visit earlier = 9; } }`,
  );
  await client.eval(`
    import subprocess
    subprocess.run([sys.executable, "-m", "grpc_tools.protoc", "-I.", "--python_out=.", "shop.proto"], check=True)
    sys.path.insert(0, ".")
    Visit = importlib.import_module("shop_pb2").Shop.Visit
    land("visits")
    visits = ProtobufSerializer(Visit, registry)
    send("visits", visits, Visit(id=2**64 - 1, kind=1, age=0, cash=2**32 - 1, at={"seconds": 1, "nanos": 123456789}, marks={-1: b"a"}, steps=[-2**63], earlier=Visit(id=7)))
    send("visits", visits, Visit())`);
  expect(await columnsOf("visits", 1)).toEqual({
    id: ["decimal(20,0)", "18446744073709551615", "0"],
    kind: ["string", "RIDE", "WALK"],
    age: ["integer", "0", null],
    card: ["string", null, null],
    cash: ["long", "4294967295", null],
    at: ["timestamp", "1970-01-01 00:00:01.123456+00:00", null],
    marks: ["map<integer, binary>", "[(-1, b'a')]", "[]"],
    steps: ["array<long>", "[-9223372036854775808]", "[]"],
    earlier: ["string", '{"id":7,"kind":"WALK","marks":{},"steps":[]}', null],
    _rescued_data: ["string", '{"at":"1970-01-01T00:00:01.123456789Z"}', null],
    _raw_value: ["binary", null, null],
  });
});

test("JSON Schema lands with its types, and garbage that starts with a zero does not block it", async () => {
  await client.eval(`
    land("clicks")
    def clicks(**more):
        properties = {"ms": {"type": "number"}, "at": {"type": "string", "format": "date-time"}, **more}
        return JSONSerializer(json.dumps({"title": "Click", "type": "object", "properties": properties, "additionalProperties": False}), registry)
    send("clicks", None, b"\\x00junk")
    send("clicks", clicks(), {"ms": 1, "at": "2024-03-01T01:00:00+01:00"})
    send("clicks", clicks(tags={"type": "array", "items": {"type": "integer"}}), {"tags": []})`);
  expect(await columnsOf("clicks", 2)).toEqual({
    ms: ["double", null, "1.0", null],
    at: ["timestamp", null, "2024-03-01 00:00:00+00:00", null],
    tags: ["array<long>", null, null, "[]"],
    _rescued_data: ["string", expect.stringContaining("no schema 1786080875"), null, null],
    _raw_value: ["binary", "b'\\x00junk'", null, null],
  });
});

test("a schema is read with those that it refers to", async () => {
  writeFileSync(
    join(folder.path, "place.proto"),
    'syntax = "proto3"; package geo; message Place { sint32 floor = 1; }',
  );
  writeFileSync(
    join(folder.path, "trip.proto"),
    'syntax = "proto3"; import "place.proto"; message Trip { geo.Place in_proto = 1; }',
  );
  await client.eval(`
    import subprocess
    from confluent_kafka.schema_registry import Schema, SchemaReference
    subprocess.run([sys.executable, "-m", "grpc_tools.protoc", "-I.", "--python_out=.", "place.proto", "trip.proto"], check=True)
    sys.path.insert(0, ".")
    importlib.invalidate_caches()
    def referring(kind, name, inner, outer):
        registry.register_schema(name, Schema(json.dumps(inner), kind))
        return Schema(json.dumps(outer), kind, [SchemaReference(name, name, 1)])
    land("trips")
    registry.set_compatibility("trips-value", "NONE")
    record = lambda name, field, kind: {"type": "record", "name": name, "fields": [{"name": field, "type": kind}]}
    schema = referring("AVRO", "geo.Place", record("geo.Place", "floor", "int"), record("Trip", "in_avro", "geo.Place"))
    send("trips", AvroSerializer(registry, schema), {"in_avro": {"floor": 1}})
    schema = referring("JSON", "place.json", {"properties": {"floor": {"type": "number"}}}, {"title": "Trip", "properties": {"in_json": {"$ref": "place.json"}}})
    send("trips", JSONSerializer(schema, registry), {"in_json": {"floor": 2}})
    Trip = importlib.import_module("trip_pb2").Trip
    send("trips", ProtobufSerializer(Trip, registry), Trip(in_proto={"floor": -3}))`);
  expect(await columnsOf("trips", 2)).toMatchObject({
    in_avro: ["struct<floor integer>", "{'floor': 1}", null, null],
    in_json: ["struct<floor double>", null, "{'floor': 2.0}", null],
    in_proto: ["struct<floor integer>", null, null, "{'floor': -3}"],
  });
});

test("a pipeline merges by Avro keys from an outside registry, and lands nothing while that is wrong", async () => {
  await client.eval(
    `
    other = SchemaRegistryClient({"url": url, "basic.auth.user.info": login})
    for n in range(30): avro(other, **{f"f{n}": "int"})({f"f{n}": 0}, SerializationContext(f"filler{n}", "value"))
    keys, values = avro(other, id="long"), avro(other, id="long", zone="string")
    key = lambda id: keys({"id": id}, SerializationContext("stock", "key"))
    for id, zone in [(1, "a"), (2, "a"), (1, "b"), (2, None), (3, "c")]: send("stock", values, zone and {"id": id, "zone": zone}, key(id))`,
    { url: urlOf(outside), login: `admin:${TOKEN}` },
  );
  async function ingest(registry: object, flag = "--once") {
    const source = {
      format: "kafka",
      "kafka.bootstrap.servers": server.bootstrap,
      subscribe: "stock",
      valueFormat: "registry",
      ...registry,
    };
    const sink = { path: join(folder.path, "main/default/stock"), mergeKeys: "id", partitionBy: "zone" };
    writeFileSync(join(folder.path, "stock.yaml"), JSON.stringify({ source, sink }));
    const run = korvet(["ingest", "stock.yaml", flag], { cwd: folder.path });
    const code = await run.exited;
    expect(run.stdout + run.stderr).not.toContain(TOKEN);
    return [code, run.stderr];
  }
  expect(await ingest({ schemaRegistryUrl: urlOf(outside) })).toEqual([1, expect.stringContaining("status 401")]);
  expect(await ingest({ schemaRegistryUrl: urlOf(server) })).toEqual([1, expect.stringContaining("no schema 32")]);
  const right = {
    SchemaRegistryAddress: `http://127.0.0.1:${await freePort()},${urlOf(outside)}/`,
    "confluent.schema.registry.basic.auth.credentials.source": "USER_INFO",
    "confluent.schema.registry.basic.auth.user.info": `admin:${TOKEN}`,
  };
  for (const flag of ["--plan", "--once"]) expect(await ingest(right, flag)).toEqual([0, expect.any(String)]);
  expect(await columnsOf("stock", 4)).toMatchObject({ id: ["long", "1", "3"], zone: ["string", "b", "c"] });
});

if (FULL) {
  test("a landing has only the schemas that its owner may read, and waits for the others", async () => {
    const admin = await apiOf(outside);
    const allow = async (line: string) =>
      expect(await korvet(["acls", "add", "loader", ...line.split(" ")], { env: outside.env }).exited).toBe(0);
    const { password } = await addUser(outside, "loader");
    await new CatalogClient(admin).changeGrants({ type: "catalog", name: "main" }, [
      { principal: "loader", add: ["USE CATALOG", "USE SCHEMA", "CREATE TABLE"] },
    ]);
    await allow("-t own -o All");
    const hex = await client.eval(
      `avro(SchemaRegistryClient({"url": url, "basic.auth.user.info": login}), pay="int")({"pay": 1}, SerializationContext("private", "value"))`,
      { url: urlOf(outside), login: `admin:${TOKEN}` },
    );
    const wire = await wireTo(outside.port, { mechanism: "PLAIN", username: "loader", password });
    await wire.create("own", 1, { "delta.table": "own", "delta.value.format": "registry", "delta.flush.ms": 1 });
    await wire.produce("own", batchOf([Buffer.from(hex, "hex")]));
    const report = () => expect.poll(async () => (await admin.call("GET", "/api/v1/pipelines")).pipelines[0]);
    await report().toMatchObject({ rows: 0, problem: expect.stringContaining("lacks Describe") });
    await allow("-t private -o Describe");
    await report().toMatchObject({ rows: 1, rescued: 0 });

    await wire.produce("own", batchOf([Buffer.from("000000040002", "hex")]));
    await report().toMatchObject({ rows: 1, problem: expect.stringContaining("no schema 1024") });
    const waive = ["topics", "alter", "own", "--set", "delta.fail.on.missing.schema=false"];
    expect(await korvet(waive, { env: outside.env }).exited).toBe(0);
    await report().toMatchObject({ rows: 2, malformed: 1 });
  });
}
