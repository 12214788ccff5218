import { constants } from "node:crypto";
import type { SecureContextOptions, Server } from "node:tls";
import { isDeepStrictEqual } from "node:util";
import { type Clock, repeat } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import type { Logger } from "../base/logger.ts";
import { type CertificateFiles, checkPems, type Pems, readPems } from "./pem-files.ts";

/** The files are read again this often. Watching them would miss a link that is swapped, as Kubernetes does. */
export const RELOAD_MS = 5000;

const POLICY: SecureContextOptions = {
  minVersion: "TLSv1.2",
  // AES-128-GCM comes first as the fastest, and the server's order decides.
  ciphers: [
    "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256",
    "ECDHE+AES128+AESGCM:ECDHE+AESGCM:ECDHE+CHACHA20",
  ].join(":"),
  honorCipherOrder: true,
  // With no session to resume, a client's certificate is checked at every connection.
  secureOptions: constants.SSL_OP_NO_TICKET | constants.SSL_OP_NO_RENEGOTIATION,
};

/** The server's certificate and its clients' authorities, kept current with their files. */
export class Certificates {
  readonly #files: CertificateFiles;
  readonly #clock: Clock;
  readonly #logger: Logger;
  readonly #servers: Server[] = [];
  readonly close: () => Promise<void>;
  #pems: Pems;
  #lastProblem: string | undefined;

  /** Throws a UserError that names the file at fault. */
  static async open(files: CertificateFiles, clock: Clock, logger: Logger): Promise<Certificates> {
    return new Certificates(files, await readPems(files), clock, logger);
  }

  private constructor(files: CertificateFiles, pems: Pems, clock: Clock, logger: Logger) {
    this.#files = files;
    this.#clock = clock;
    this.#logger = logger;
    this.#pems = this.#checked(pems);
    this.close = repeat(clock, RELOAD_MS, () => this.#reload());
  }

  /** Gives a TLS or HTTPS server the certificate, now and whenever it changes. Open connections keep the old one. */
  keepCurrent<S extends Server>(server: S): S {
    server.setSecureContext({ ...POLICY, ...this.#pems });
    this.#servers.push(server);
    return server;
  }

  #checked(pems: Pems): Pems {
    const { subject, validTo } = checkPems(pems, this.#files);
    if (Date.parse(validTo) > this.#clock.nowMs())
      this.#logger.info({ subject, validTo }, "Loaded the TLS certificate");
    else this.#logger.warn({ subject, validTo }, "The TLS certificate has expired, so clients will refuse it");
    return pems;
  }

  async #reload(): Promise<void> {
    try {
      const pems = await readPems(this.#files);
      if (!isDeepStrictEqual(pems, this.#pems)) {
        this.#pems = this.#checked(pems);
        for (const server of this.#servers) server.setSecureContext({ ...POLICY, ...pems });
      }
      this.#lastProblem = undefined;
    } catch (error) {
      const problem = messageOf(error);
      if (problem !== this.#lastProblem) this.#logger.warn({ problem }, "Kept the old TLS certificate");
      this.#lastProblem = problem;
    }
  }
}
