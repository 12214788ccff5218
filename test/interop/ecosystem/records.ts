import { onTestFinished } from "vitest";
import { type Delivery, type Place, wholeLines } from "../clients/client.ts";
import { CLIENTS } from "../clients/clients.ts";
import { finish, forThisTest, type Topic } from "../clients/topic.ts";
import { outputOf } from "./programs.ts";

/** A record, or with `marker` the end of a transaction. */
type Entry = Delivery & { epoch: number; marker?: "commit" | "abort" };

async function entries({ bootstrap, topic }: Place, isolationLevel: string): Promise<Entry[]> {
  const lines = wholeLines(await outputOf("read", [bootstrap, topic, isolationLevel]));
  return lines.map((line) => JSON.parse(line)).sort((a, b) => a.partition - b.partition || a.offset - b.offset);
}

/** The records that a `read_committed` consumer gets, by partition and offset. */
export async function committed(place: Place) {
  return (await entries(place, "read_committed")).filter(({ marker }) => !marker);
}

/** All that is stored, by partition and offset: markers, and the records of aborted and open transactions too. */
export function stored(place: Place) {
  return entries(place, "read_uncommitted");
}

/** Keeps records flowing to a topic. The function returned ends the flow, and waits until all are acknowledged. */
export async function flowInto(topic: Topic) {
  const producer = forThisTest((await CLIENTS["franz-go"]()).producer(topic.place, "none"));
  const feeding = setInterval(() => topic.feed(producer, 4), 25);
  onTestFinished(() => clearInterval(feeding));
  return () => {
    clearInterval(feeding);
    return finish(producer);
  };
}

/** Adds `count` records to a topic. */
export async function fill(topic: Topic, count: number) {
  const producer = forThisTest((await CLIENTS["franz-go"]()).producer(topic.place, "none"));
  topic.feed(producer, count);
  await finish(producer);
}
