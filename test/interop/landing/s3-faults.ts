import { once } from "node:events";
import { connect } from "node:net";
import { type ProxiedConnection, TcpProxy } from "../../support/tcp-proxy.ts";

const WRITES = {
  commit: /^PUT \S+\/_delta_log\/\d+\.json/,
  data: /^PUT \S+\/part-\S+\.parquet/,
  position: /^PUT \S+\/_korvet\/bookmarks\//,
};

type Write = keyof typeof WRITES;

const writeIn = (chunk: Buffer) =>
  (Object.keys(WRITES) as Write[]).find((kind) => WRITES[kind].test(chunk.toString("latin1", 0, 500)));

/** The network between Korvet and a MinIO, and the ways in which it fails. Each holds until `mend`, or the next. */
export class S3Faults {
  readonly #proxy: TcpProxy;

  static async start(minioPort: number) {
    return new S3Faults(await TcpProxy.start({ targetPort: minioPort }));
  }

  constructor(proxy: TcpProxy) {
    this.#proxy = proxy;
  }

  get endpoint() {
    return `http://127.0.0.1:${this.#proxy.port}`;
  }

  /** MinIO stores the chosen writes, and its "200 OK" is cut off. The counts that it returns go on rising. */
  loseReplies(isChosen: () => boolean) {
    const lost = { commit: 0, data: 0, position: 0 };
    const doomed = new Map<ProxiedConnection, Write>();
    this.#proxy.onRequest = (chunk, connection) => {
      const kind = writeIn(chunk);
      if (kind && isChosen()) doomed.set(connection, kind);
      return "forward";
    };
    this.#proxy.onReply = (chunk, connection) => {
      const status = chunk.toString("latin1", 9, 12);
      if (!doomed.has(connection) || status === "100") return "forward";
      if (status === "200") lost[doomed.get(connection)]++;
      return "cut";
    };
    return lost;
  }

  cutOff() {
    this.#proxy.onRequest = () => "cut";
    this.#proxy.cutAll();
  }

  /**
   * Keeps back the next commit of records, and resolves once it has the whole request. It is delivered when the next
   * data file is written, so after a restarted writer has read the table. `status` is then MinIO's answer.
   */
  delayCommit() {
    let request = Buffer.alloc(0);
    let sender: ProxiedConnection;
    // A compaction's commit moves no position.
    let hasPosition = false;
    return new Promise<{ status: Promise<string> }>((resolve) => {
      this.#proxy.onRequest = (chunk, connection) => {
        hasPosition ||= writeIn(chunk) === "position";
        if (hasPosition && writeIn(chunk) === "commit") sender ??= connection;
        if (connection !== sender) return "forward";
        request = Buffer.concat([request, chunk]);
        const [head] = request.toString("latin1").split("\r\n\r\n");
        const bodyBytes = Number(/^content-length: (\d+)/im.exec(head)?.[1]);
        if (request.length === head.length + 4 + bodyBytes) resolve({ status: this.#deliverLate(request) });
        return "drop";
      };
    });
  }

  async #deliverLate(request: Buffer) {
    await new Promise<void>((resolve) => {
      this.#proxy.onRequest = (chunk) => {
        if (writeIn(chunk) !== "data") return "forward";
        // The writer's pause before it tries again mostly lets the old commit in first, and this makes sure.
        this.#proxy.onRequest = (later) => (writeIn(later) === "commit" ? "cut" : "forward");
        resolve();
        return "cut";
      };
    });
    const socket = connect(this.#proxy.targetPort, "127.0.0.1");
    socket.write(request);
    const [reply] = await once(socket, "data");
    socket.destroy();
    this.mend();
    return reply.toString("latin1", 9, 12);
  }

  mend() {
    this.#proxy.forwardAll();
  }

  stop() {
    return this.#proxy.close();
  }
}
