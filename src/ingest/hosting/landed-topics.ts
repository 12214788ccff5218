import { isDeepStrictEqual } from "node:util";
import { Serial } from "../../base/serial.ts";
import type { TopicJob } from "./messages.ts";
import { type PipelineReport, SupervisedJob } from "./supervised-job.ts";
import { type HostParts, WorkerHost } from "./worker-host.ts";

interface Landed {
  readonly job: TopicJob;
  readonly supervised: SupervisedJob;
}

/** Runs a job for each topic that has `delta.table`. They share one process, since a server may have hundreds. */
export class LandedTopics {
  readonly #parts: HostParts;
  readonly #host: WorkerHost;
  readonly #changes = new Serial();
  readonly #byTopicId = new Map<string, Landed>();
  #wanted: readonly TopicJob[] = [];

  constructor(parts: HostParts) {
    this.#parts = parts;
    this.#host = new WorkerHost(parts);
  }

  /** Stops the jobs that are not among these, or have changed, and then starts the rest. */
  keep(jobs: readonly TopicJob[]): Promise<void> {
    this.#wanted = jobs;
    return this.#changes.run(async () => {
      const wanted = new Map(this.#wanted.map((job) => [job.topicId, job]));
      const stale = [...this.#byTopicId.values()].filter(({ job }) => !isDeepStrictEqual(job, wanted.get(job.topicId)));
      await Promise.all(stale.map((landed) => this.#stop(landed)));
      for (const job of wanted.values()) if (!this.#byTopicId.has(job.topicId)) this.#start(job);
    });
  }

  /** Resolves when the topics that have been detached write no more. */
  settled(): Promise<void> {
    return this.#changes.run(async () => {});
  }

  /** Starts a topic's job afresh. `false` if the topic has none. */
  restart(topic: string): Promise<boolean> {
    return this.#changes.run(async () => {
      const landed = [...this.#byTopicId.values()].find(({ job }) => job.topic === topic);
      if (landed === undefined) return false;
      await this.#stop(landed);
      this.#start(landed.job);
      return true;
    });
  }

  topicFeeding(table: string): string | undefined {
    return this.#wanted.find((job) => job.table === table)?.topic;
  }

  landedOffset(topicId: string, table: string, partition: number): number {
    const landed = this.#byTopicId.get(topicId);
    return (landed?.job.table === table && landed.supervised.status?.landedOffsets?.[partition]) || 0;
  }

  hurry(topicId: string): void {
    this.#byTopicId.get(topicId)?.supervised.hurry();
  }

  reports(): PipelineReport[] {
    return [...this.#byTopicId.values()].map(({ job, supervised }) => ({
      name: job.topic,
      kind: "topic",
      destination: job.table,
      ...supervised.condition,
    }));
  }

  #start(job: TopicJob): void {
    this.#byTopicId.set(job.topicId, { job, supervised: new SupervisedJob(this.#host, job, job.topic, this.#parts) });
  }

  async #stop({ job, supervised }: Landed): Promise<void> {
    await supervised.stop();
    this.#byTopicId.delete(job.topicId);
  }
}
