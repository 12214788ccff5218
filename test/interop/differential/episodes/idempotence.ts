import { InitProducerId } from "../../../../src/protocol/messages/init-producer-id.ts";
import { Produce } from "../../../../src/protocol/messages/produce.ts";
import { encodeBatch } from "../../../../src/records/encode.ts";
import { anyRecords } from "../batches.ts";
import { createTopic, deleteTopics, type Episode, TIMEOUT_MS, wander } from "../episode.ts";
import { describeSomeProducers, fetchSome } from "../reads.ts";

/** Idempotent producers that repeat, skip and restart their sequences. */
export const idempotence: Episode = async (pair, random, name) => {
  const topic = await createTopic(pair, name, 1);
  const producers = [];
  const sent: Buffer[] = [];

  const init = async () => {
    const { producerId, producerEpoch } = await pair.ask(InitProducerId, { transactionalId: null });
    producers.push({ producerId, producerEpoch, baseSequence: 0 });
  };
  const send = async (records: Buffer) => {
    const topicData = [{ ...topic, partitionData: [{ index: 0, records }] }];
    const reply = await pair.ask(Produce, { acks: -1, timeoutMs: TIMEOUT_MS, topicData }, pair.version(Produce, 3));
    return reply.responses[0].partitionResponses[0].errorCode;
  };
  const produce = async () => {
    const producer = random.pick(producers);
    const { producerEpoch: epoch, baseSequence: sequence } = producer;
    const slips = [
      { baseSequence: sequence + 1 },
      { baseSequence: -1 },
      { baseSequence: 0 },
      { producerEpoch: epoch + 1 },
      { producerEpoch: epoch + 1, baseSequence: 0 },
      { producerEpoch: Math.max(0, epoch - 1) },
    ];
    const claimed = { ...producer, ...(random.oneIn(3) && random.pick(slips)) };
    const records = anyRecords(random);
    sent.push(encodeBatch(records, claimed));
    if (!(await send(sent.at(-1))))
      Object.assign(producer, claimed, { baseSequence: claimed.baseSequence + records.length });
  };

  await init();
  await produce();
  await wander(random, 80, [
    [1, init],
    [14, produce],
    [5, () => send(random.pick(sent.slice(-10)))],
    [3, () => fetchSome(pair, random, [topic])],
    [3, () => describeSomeProducers(pair, random, [topic])],
  ]);
  await deleteTopics(pair, [topic]);
};
