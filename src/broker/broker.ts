import { BufferPool } from "../base/buffer-pool.ts";
import { type Clock, repeat, withinTime } from "../base/clock.ts";
import { inBatches } from "../base/in-batches.ts";
import type { Logger } from "../base/logger.ts";
import { MemoryBudget } from "../base/memory-budget.ts";
import { Counters } from "../base/metrics.ts";
import { refuse } from "../base/refusal.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { placedStore } from "../cluster/placed-store.ts";
import { GroupCoordinator } from "../groups/coordinator.ts";
import { Partition } from "../log/partition.ts";
import { TailCache } from "../log/tail-cache.ts";
import { type ColdPlace, ColdTier } from "../log/tiering/cold-tier.ts";
import type { FollowedTable } from "../store/followed-table.ts";
import type { Store } from "../store/store.ts";
import { TransactionCoordinator, type TransactionMembership } from "../transactions/coordinator.ts";
import { clusterIdIn } from "./cluster-id.ts";
import { groupStore } from "./coordinators.ts";
import { judgeLanding, onLandingChange } from "./landing-rules.ts";
import { Offloader } from "./offloader.ts";
import { releaseOnChange } from "./own-partitions.ts";
import { ProducerIds } from "./producer-ids.ts";
import { describeHold } from "./rollbacks/loss.ts";
import { Rollbacks } from "./rollbacks/rollbacks.ts";
import type { TableFeeds } from "./table-feeds.ts";
import { TableHolds } from "./table-holds.ts";
import { objectionToTiering } from "./tiering-rules.ts";
import { folderNameOf, logNameOf, type Topic } from "./topic.ts";
import { TopicAdmin } from "./topic-admin.ts";
import { Topics } from "./topics.ts";
import { clusterMembership, clusterPeers, localPeers } from "./transaction-peers.ts";
import { TransactionalAppends } from "./transactional-appends.ts";
import { startUpkeep } from "./upkeep.ts";

const TIDY_MS = 1000;
const PATROL_MS = 1000;
const ROOM_CHECK_MS = 1000;
const READY_WAIT_MS = 900;
/** Parts of the memory budget. Requests and replies have one each, so that slow producers hold up no consumer. */
const SHARE = { tail: 1 / 8, requests: 3 / 8, replies: 4 / 8 };

export interface BrokerSettings {
  readonly memoryBudgetBytes: number;
  readonly autoCreateTopics: boolean;
  readonly defaultPartitions: number;
  readonly retentionCheckMs: number;
  readonly initialRebalanceDelayMs: number;
  readonly consumerSessionTimeoutMs?: number;
}

export interface BrokerOptions {
  readonly cluster: Cluster;
  readonly store: Store;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly settings: BrokerSettings;
  /** Without it, `delta.table` is refused. */
  readonly tableFeeds?: TableFeeds;
  /** Where sealed segments are moved to. Without it, `remote.storage.enable` is refused. */
  readonly coldTier?: ColdPlace;
}

/** Everything that requests act on. */
export class Broker {
  readonly cluster: Cluster;
  readonly clusterId: string;
  readonly settings: BrokerSettings;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly memory: { readonly requests: MemoryBudget; readonly replies: MemoryBudget };
  readonly topics: Topics;
  readonly admin: TopicAdmin;
  readonly offloader: Offloader;
  readonly rollbacks: Rollbacks;
  readonly groups: GroupCoordinator;
  readonly producerIds: ProducerIds;
  readonly transactions: TransactionCoordinator;
  /** Reaches the coordinator of any transaction, on whichever broker. */
  readonly membership: TransactionMembership;
  readonly transactionalAppends: TransactionalAppends;
  readonly counters = new Counters();
  readonly store: Pick<Store, "description" | "room" | "problem">;
  readonly #tier: ColdTier;
  readonly #holds: TableHolds;
  readonly #released: () => Promise<unknown>;
  readonly #stoppers: (() => Promise<void>)[] = [];

  static async open(options: BrokerOptions): Promise<Broker> {
    const { store, clock, logger, settings } = options;
    const topicsTable = await options.cluster.follow("topics", store.table("topics"));
    const lossesTable = await options.cluster.follow("losses", store.table("losses"));
    const broker = new Broker(options, await clusterIdIn(store.table("cluster")), topicsTable, lossesTable);
    await broker.rollbacks.start();
    broker.transactions.start();

    const every = (intervalMs: number, task: () => Promise<void>): void => {
      const guarded = (): Promise<void> => task().catch((err: unknown) => logger.error({ err }, "A chore failed"));
      broker.#stoppers.push(repeat(clock, intervalMs, guarded));
    };
    broker.#stoppers.push(startUpkeep(broker.cluster, broker.topics, settings.retentionCheckMs, clock, logger));
    every(TIDY_MS, () => broker.admin.tidy());
    every(PATROL_MS, () => broker.rollbacks.patrol());
    every(ROOM_CHECK_MS, async () => {
      for (const topic of broker.topics.all()) broker.#holds.review(topic);
      broker.offloader.startRound();
    });
    return broker;
  }

  private constructor(
    options: BrokerOptions,
    clusterId: string,
    topicsTable: FollowedTable,
    lossesTable: FollowedTable,
  ) {
    const { cluster, clock, logger, settings, tableFeeds, coldTier } = options;
    const store = placedStore(options.store, cluster);
    this.cluster = cluster;
    const { memoryBudgetBytes, initialRebalanceDelayMs, consumerSessionTimeoutMs } = settings;
    const tails = new TailCache(memoryBudgetBytes * SHARE.tail);
    this.store = store;
    this.clusterId = clusterId;
    this.settings = settings;
    this.clock = clock;
    this.logger = logger;
    const pool = new BufferPool(memoryBudgetBytes / 2);
    this.memory = {
      requests: new MemoryBudget(memoryBudgetBytes * SHARE.requests, pool),
      replies: new MemoryBudget(memoryBudgetBytes * SHARE.replies, pool),
    };
    this.#tier = new ColdTier(coldTier, store, clock, logger);
    this.topics = new Topics(topicsTable, (topic, index) => this.#newPartition(topic, index, store, tails));
    this.rollbacks = new Rollbacks({
      cluster,
      topics: this.topics,
      topicsTable,
      lossesTable,
      listTransactions: (filter) => this.transactions.list(filter),
      clock,
      logger,
    });
    this.#holds = new TableHolds({ feeds: tableFeeds, cluster, topics: this.topics, store, clock, logger });
    this.offloader = new Offloader(cluster, this.topics, this.#tier, clock, logger);
    this.#released = releaseOnChange(cluster, this.topics, logger);
    this.groups = new GroupCoordinator({
      store: groupStore(store, this.topics),
      placement: cluster,
      clock,
      logger,
      topics: this.topics,
      initialRebalanceDelayMs,
      consumerSessionTimeoutMs,
    });
    this.admin = this.#newAdmin(options, store, topicsTable);
    onLandingChange(this.topics, () => tableFeeds?.topicsChanged());
    this.producerIds = new ProducerIds(store.table("cluster"), clock);
    const peers = clusterPeers(cluster, localPeers(this.topics, this.groups, clock));
    this.transactions = new TransactionCoordinator({
      store,
      placement: cluster,
      clock,
      logger,
      peers,
      producerIds: this.producerIds,
    });
    this.membership = clusterMembership(cluster, this.transactions);
    this.transactionalAppends = new TransactionalAppends(this.membership);
  }

  get nodeId(): number {
    return this.cluster.self.nodeId;
  }

  /** Whether it takes work and reaches its store. A full store or a held partition still leaves work to do. */
  async isReady(): Promise<boolean> {
    const { cluster, clock } = this;
    const isMember = cluster.catchUp().then(() => cluster.members().includes(cluster.self));
    return (await withinTime(clock, READY_WAIT_MS, isMember)) ?? false;
  }

  /** What an operator must put right. */
  problems(): string[] {
    const partitions = this.topics.all().flatMap((topic) => [...topic.partitions.values()]);
    const isMember = this.cluster.members().includes(this.cluster.self);
    const standing = isMember
      ? undefined
      : "This broker takes no work: it is joining or leaving, or its lease ran out.";
    const held = this.rollbacks.holds.all().map(describeHold);
    return [this.store.problem() ?? standing, ...held, ...partitions.map(({ problem }) => problem)].filter(
      (text) => text !== undefined,
    );
  }

  /** Lets writes finish. The store stays open. */
  async close(): Promise<void> {
    await Promise.all([...this.#stoppers.map((stop) => stop()), this.offloader.stop()]);
    await this.transactions.close();
    await Promise.all([this.admin.settled(), this.groups.close()]);
    await this.#released();
    await inBatches(this.topics.all(), 16, (topic) => topic.close({ seal: true }));
    await this.rollbacks.close();
  }

  #newPartition(topic: Topic, index: number, store: Store, tails: TailCache): Partition {
    const { clock, logger, counters } = this;
    const topicFolder = folderNameOf(topic.id);
    const partition: Partition = new Partition({
      store,
      clock,
      logger,
      tails,
      label: `${topic.name}-${index}`,
      logName: logNameOf(topic.id, index),
      cold: { tier: this.#tier, topicFolder, folder: `${topicFolder}/${index}` },
      guard: this.rollbacks.guardOf(topic, index),
      revision: () => this.cluster.revision,
      config: () => topic.config,
      landedOffset: () => this.#holds.landedOffset(topic, index),
      onRoll: (isTiered) => {
        if (isTiered) this.offloader.watch(topic);
        if (topic.config.landing && partition.log?.heldBytes) this.#holds.review(topic);
        if (topic.config.tiering) this.offloader.wake(partition);
      },
      onAppend: (recordCount, sizeBytes, tookMs) => {
        topic.traffic.produced.add(recordCount, sizeBytes);
        counters.traffic.produced.add(recordCount, sizeBytes);
        counters.appends.observe(tookMs);
      },
      onFull: () => this.offloader.startRound(),
    });
    return partition;
  }

  #newAdmin({ coldTier, tableFeeds }: BrokerOptions, store: Store, table: FollowedTable): TopicAdmin {
    const { topics, cluster, clock, logger } = this;
    return new TopicAdmin({
      table,
      topics,
      store,
      cluster,
      clock,
      logger,
      judge: async (proposed) => {
        const before = topics.byName(proposed.name)?.overrides ?? new Map();
        const objection = objectionToTiering(proposed.overrides, before, coldTier !== undefined);
        return objection ? refuse("INVALID_CONFIG", objection) : judgeLanding(proposed, topics, tableFeeds);
      },
      beforeDelete: (topic) => this.#holds.awaitLanded(topic),
      onGone: async (topicId) => {
        await this.groups.forgetTopic(topicId);
        await this.#tier.folders.abandon(folderNameOf(topicId));
      },
    });
  }
}
