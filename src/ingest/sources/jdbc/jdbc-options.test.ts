import { expect, test } from "vitest";
import { optionsOf } from "../../../../test/support/workshop.ts";
import { readJdbcOptions } from "./jdbc-options.ts";
import { parseName } from "./relation.ts";

// Nothing here connects.
function read(settings: object) {
  const options = optionsOf({ url: "jdbc:postgresql://db/shop?user=me", dbtable: "orders", ...settings });
  const result = readJdbcOptions(options);
  options.checkAllUsed();
  return { ...result, notices: options.notices };
}

function refusalOf(settings: object) {
  try {
    read(settings);
  } catch (error) {
    expect(error.name).toBe("UserError");
    return `${error.message} ${error.fix}`;
  }
  throw new Error("The options were accepted.");
}

test.each([
  [
    "jdbc:postgresql://DB/shop?user=me&password=secret&sslmode=require",
    "postgresql://db:5432/shop",
    "jdbc:postgresql://db:5432/shop?sslmode=require",
  ],
  [
    "postgres://me:secret@x@[::1]:6432/my%20shop",
    "postgresql://[::1]:6432/my shop",
    "jdbc:postgresql://[::1]:6432/my%20shop",
  ],
  ["jdbc:postgresql:shop?user=me", "postgresql://localhost:5432/shop", "jdbc:postgresql://localhost:5432/shop"],
  [
    "JDBC:MySQL://me:secret@db/shop?serverTimezone=UTC",
    "mysql://db:3306/shop",
    "jdbc:mysql://db:3306/shop?serverTimezone=UTC",
  ],
  ["jdbc:mariadb://db:3307?user=me&sslMode=trust", "mysql://db:3307/", "jdbc:mariadb://db:3307/?sslMode=trust"],
  [
    "jdbc:sqlserver://db\\TWO;user=me;password={se;cret}}};database=shop;",
    "sqlserver://db\\TWO/shop",
    "jdbc:sqlserver://db\\TWO;database=shop",
  ],
  ['jdbc:oracle:thin:me/"secret@"@//db/Shop', "oracle://db:1521/shop", "jdbc:oracle:thin:@//db/Shop"],
  ["jdbc:oracle:thin:me/secret@db:1522:ORCL", "oracle://db:1522/orcl", "jdbc:oracle:thin:@db:1522:ORCL"],
])("%s is known without its password", (url, identity, publicUrl) => {
  expect(read({ url }).database).toMatchObject({ identity, publicUrl, user: "me" });
});

test.each([
  ["jdbc:db2://db/shop:password=secret;", "driver for"],
  ["jdbc:postgresql://db:secret/shop", "Write it as"],
  ["jdbc:postgresql://me:top/secret@db/shop", "Write it as"],
  ["jdbc:postgresql://db/shop;password=secret", "Write it as"],
  ["jdbc:postgresql://one,two/shop?password=secret", "one host"],
  ["jdbc:postgresql://db/shop?user=me&password=top&secret", "Property 3 of the URL has no value"],
  ["jdbc:postgresql://db/shop?user=me&sslmode=secret", "Choose from: disable"],
  ["jdbc:postgresql://db/shop?user=me&channelBinding=require", "Choose from"],
  ["jdbc:postgresql://db/shop?user=me&sslrootcert=/no/such/file", "cannot be read"],
  ["jdbc:mysql://db/shop?trustCertificateKeyStoreUrl=file:secret", "bears on security"],
  ["jdbc:mysql://db/shop?serverTimezone=Asia/Tokyo", "only be UTC"],
  ["jdbc:sqlserver://db/shop;password=secret", "Write it as"],
  ["jdbc:sqlserver://db;integratedSecurity=true", "NTLM"],
  ["jdbc:oracle:oci:me/secret@db", "Write it as"],
  ["jdbc:oracle:thin:me/top@secret@//db/shop", "Write it as"],
])("%s is refused without being quoted", (url, words) => {
  const text = refusalOf({ url });
  expect(text).toMatch(/^test.yaml:2: /);
  expect(text).toContain(words);
  expect(text).not.toContain("secret");
});

test("what has no effect gets a notice, which never names what may be part of a password", () => {
  const url = "jdbc:postgresql://db/shop?tcpKeepAlive=true&user=me&password=top&secret=1";
  expect(read({ url, DRIVER: "org.postgresql.Driver", pushDownLimit: true }).notices).toEqual([
    "test.yaml:4: driver is ignored: Korvet has its own drivers.",
    "test.yaml:5: pushDownLimit is ignored: all of the table or query is read.",
    "test.yaml:2: The URL's property tcpKeepAlive is ignored: it is for the Java driver.",
    "test.yaml:2: Property 4 of the URL is ignored: it is for the Java driver.",
  ]);
});

test("a connection property may be an option, which wins", () => {
  expect(read({ user: "you", ssl: true }).database).toMatchObject({
    user: "you",
    publicUrl: "jdbc:postgresql://db:5432/shop?ssl=true",
  });
  expect(refusalOf({ sslmode: "always" })).toMatch(/^test.yaml:4: sslmode/);
});

test.each([
  [{ dbtable: undefined }, "dbtable is missing"],
  [{ query: "SELECT 1" }, "test.yaml:4: dbtable and query are both set"],
  [{ dbtable: undefined, tables: [] }, "lists 0 tables"],
  [{ dbtable: undefined, tables: ["a", "(SELECT 1) b"] }, "Entry 2"],
  [{ upperBound: 5 }, "test.yaml:4: upperBound is set without lowerBound"],
  [{ numPartitions: 0 }, "from 1 to"],
  [{ keytab: "a" }, "Kerberos"],
  [{ customSchema: "a DECIMAL(" }, "test.yaml:4: "],
  [{ numPartition: 4 }, "Did you mean numPartitions?"],
])("%j is refused", (settings, words) => {
  expect(refusalOf(settings)).toContain(words);
});

test.each([
  ["sales . Orders", ["sales", "Orders"]],
  ['"a.b"."say ""hi"""', ["a.b", 'say "hi"']],
  ["[a]]b].`c``d`.größe", ["a]b", "c`d", "größe"]],
  ["orders o", undefined],
  ["sales.", undefined],
  ["(SELECT 1) a.b", undefined],
])("the name %s has the parts %j", (typed, parts) => {
  const name = parseName(typed);
  expect(name && [...name.qualifiers, name.last].map(({ text }) => text)).toEqual(parts);
});
