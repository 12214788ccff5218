import { writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { createConnection } from "mysql2/promise";
import { freePort } from "../../support/ports.ts";
import { Program, run } from "../../support/program.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { condaBin } from "./install.ts";

const LOGIN = { user: "admin", password: "my-secret" };

/** A real MySQL with the database `shop`, and the certificates that it makes for itself. */
export class MysqlServer {
  program: Program;
  readonly folder = scratchFolder();
  readonly data = join(this.folder.path, "data");
  readonly port: number;

  static async start(settings: string[] = []) {
    const mysqld = join(await condaBin("mysql", ["mysql-server=8.4.2"]), "mysqld");
    const server = new MysqlServer(await freePort());
    const setUp = join(server.folder.path, "set-up.sql");
    writeFileSync(
      setUp,
      `CREATE DATABASE shop CHARACTER SET utf8mb4;
       CREATE USER ${LOGIN.user} IDENTIFIED BY '${LOGIN.password}';
       GRANT ALL ON *.* TO ${LOGIN.user} WITH GRANT OPTION;`,
    );
    const common = ["--no-defaults", `--user=${userInfo().username}`, `--datadir=${server.data}`, "--skip-log-bin"];
    await run(mysqld, [...common, "--initialize-insecure"]);
    const socket = join(server.folder.path, "socket");
    const listener = ["--bind-address=127.0.0.1", `--port=${server.port}`, `--socket=${socket}`, "--mysqlx=off"];
    const quick = ["--skip-name-resolve", "--innodb-flush-log-at-trx-commit=0"];
    server.program = new Program(mysqld, [...common, ...listener, ...quick, `--init-file=${setUp}`, ...settings]);
    await server.program.until("it was ready", () => server.program.stderr.includes("ready for connections"));
    return server;
  }

  constructor(port: number) {
    this.port = port;
  }

  get url() {
    return `jdbc:mysql://127.0.0.1:${this.port}/shop`;
  }

  /** For a pipeline's source, or for Spark. */
  get options() {
    return { url: this.url, ...LOGIN };
  }

  /** The caller ends it. */
  connect() {
    return createConnection({
      host: "127.0.0.1",
      port: this.port,
      database: "shop",
      multipleStatements: true,
      allowPublicKeyRetrieval: true,
      ...LOGIN,
    });
  }

  /** Runs statements on a connection of their own. Returns the rows, if there is one statement. */
  async sql(text: string) {
    const connection = await this.connect();
    try {
      return (await connection.query(text))[0] as Record<string, unknown>[];
    } finally {
      await connection.end();
    }
  }

  async remove() {
    await this.program.stop("SIGKILL");
    this.folder.remove();
  }
}
