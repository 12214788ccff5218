// Holds our reading of .proto files, our printing of descriptors and the built-in imports against protoc's.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fromBinary, toBinary } from "@bufbuild/protobuf";
import { FileDescriptorProtoSchema, FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { expect, onTestFinished, test } from "vitest";
import { builtIn } from "../../../src/schemas/protobuf/built-in.ts";
import { parseProtobuf } from "../../../src/schemas/protobuf/parse.ts";
import { printProto } from "../../../src/schemas/protobuf/print.ts";
import { run } from "../../support/program.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { registryPython } from "./python.ts";

const OWN = {
  "edition.proto": `edition = "2023"; package a; option features.field_presence = IMPLICIT;
    message M { int32 a = 1; int32 b = 2 [features.field_presence = EXPLICIT]; M m = 3 [features.message_encoding = DELIMITED]; }`,
  "old.proto": `syntax = "proto2"; package b; enum E { option allow_alias = true; A = 0; B = 0; }
    message M { repeated int32 a = 1 [packed = true]; optional string s = 2 [default = "a\\"b"]; optional E e = 3 [default = B];
      optional group G = 4 { map<int32, M> m = 5; } oneof o { float f = 6 [default = -inf]; } reserved 7; extensions 100 to max; }`,
};

test("Google's common files and our own read as protoc reads them", async () => {
  const [python, folder] = [await registryPython(), scratchFolder()];
  onTestFinished(folder.remove);
  const packages = (await run(python, ["-c", "import site; print(site.getsitepackages()[0])"])).trim();
  const texts = new Map(Object.entries(OWN));
  for (const [name, text] of texts) writeFileSync(join(folder.path, name), text);
  for (const name of readdirSync(join(packages, "google"), { recursive: true, encoding: "utf8" })) {
    if (/^(type|rpc|api)\/\w+\.proto$/.test(name))
      texts.set(`google/${name}`, readFileSync(join(packages, "google", name), "utf8"));
  }
  await run(python, ["-m", "grpc_tools.protoc", "-I.", `-I${packages}`, "-oall", ...texts.keys()], {
    cwd: folder.path,
  });

  const { file: files } = fromBinary(FileDescriptorSetSchema, readFileSync(join(folder.path, "all")));
  const shapeOf = (schema: string) => printProto(parseProtobuf(schema, texts).file.proto, true);
  expect(files.length).toBeGreaterThan(40);
  for (const file of files) {
    const theirs = shapeOf(Buffer.from(toBinary(FileDescriptorProtoSchema, file)).toString("base64"));
    expect.soft(shapeOf(texts.get(file.name)), file.name).toBe(theirs);
    expect.soft(shapeOf(printProto(file)), file.name).toBe(theirs);
    if (file.name.startsWith("google/type/"))
      expect.soft(shapeOf(builtIn(file.name) as string), file.name).toBe(theirs);
  }
});
