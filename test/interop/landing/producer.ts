import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { onTestFinished } from "vitest";
import { confluentPython } from "../tools/install.ts";
import { PythonSession } from "../tools/python-session.ts";

type Bytes = string | { hex: string } | null;

export interface Message {
  value: Bytes;
  key?: Bytes;
  partition?: number;
  timestamp?: number;
  headers?: [string, string | null][];
}

/** A record of a load, and where the broker said that it stored it. */
export interface Receipt {
  id: number;
  _partition: number;
  _offset: number;
}

/** The field `account` of a load's record, and its key, is its id modulo this. */
export const ACCOUNTS = 40;

export type Producers = Awaited<ReturnType<typeof startProducers>>;

/** One Python process, for any number of confluent-kafka producers. */
export async function startProducers() {
  const python = new PythonSession(await confluentPython());
  await python.eval(`${readFileSync(new URL("producer.py", import.meta.url), "utf8")}\nmade = {}`);
  const make = async (code: string, args: object) => {
    const name = randomUUID();
    await python.eval(`made[name] = ${code}`, { name, ...args });
    return (use: string, more = {}) => python.eval(`it = made[name]\n${use}`, { name, ...more });
  };
  return {
    stop: () => python.program.stop("SIGKILL"),

    async connect(bootstrap: string, settings = {}) {
      const use = await make("connect(bootstrap, settings)", { bootstrap, settings });
      return {
        create: (topic: string, partitions: number, configs: object) =>
          use("create(bootstrap, topic, partitions, configs)", { bootstrap, topic, partitions, configs }),
        send: (topic: string, records: Message[]) => use("send(it, topic, records)", { topic, records }),
        call: (method: "init_transactions" | `${"begin" | "commit" | "abort"}_transaction`) => use(`it.${method}()`),
      };
    },

    async load(bootstrap: string, topic: string) {
      const use = await make("Load(bootstrap, topic, keys)", { bootstrap, topic, keys: ACCOUNTS });
      onTestFinished(() => use("it.is_over = True\nit.join()\ndel made[name], it"));
      return {
        acknowledged: (): Promise<number> => use("len(it.acknowledged)"),
        /** Fails unless every record that was sent is acknowledged. */
        finish: (): Promise<Receipt[]> => use("it.finish()"),
      };
    },
  };
}
