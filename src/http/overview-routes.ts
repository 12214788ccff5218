import { withinTime } from "../base/clock.ts";
import type { Broker } from "../broker/broker.ts";
import { formatAddress } from "../client/address.ts";
import { call, type Member } from "../cluster/cluster.ts";
import type { ServerFacts } from "./app.ts";
import { type History, pointsOf, STEP_MS, type Step } from "./overview-history.ts";
import { adminOf, newRoutes, type Routes } from "./routes.ts";
import type { Overview } from "./shapes/overview.ts";

interface Report {
  readonly status: Overview["brokers"][number]["status"];
  readonly steps: readonly Step[];
  readonly problems: readonly string[];
}

const REPORT = call<void, Report>("overview.report");
const WAIT_MS = 2000;
/** By then every broker has ended the step. */
const SETTLE_MS = 500;
const MAX_PROBLEMS = 50;

const finite = (bytes: number): number | null => (Number.isFinite(bytes) ? bytes : null);

export function overviewRoutes(broker: Broker, history: History, facts: () => ServerFacts): Routes {
  const { cluster, clock, counters, memory, topics, store } = broker;
  const ownReport = (): Report => ({
    status: {
      uptimeMs: Math.round(process.uptime() * 1000),
      connections: counters.connections,
      memoryUsedBytes: memory.requests.usedBytes + memory.replies.usedBytes,
      memoryBudgetBytes: broker.settings.memoryBudgetBytes,
    },
    steps: history.steps,
    problems: broker.problems().slice(0, MAX_PROBLEMS),
  });
  cluster.answer(REPORT, ownReport);

  async function reportOf(member: Member): Promise<Report & Overview["brokers"][number]> {
    const { nodeId } = member;
    const isSelf = nodeId === cluster.self.nodeId;
    const report = isSelf ? ownReport() : await withinTime(clock, WAIT_MS, cluster.ask(member, REPORT, undefined));
    const silence = { status: null, steps: [], problems: [`Broker ${nodeId} does not answer.`] };
    return { nodeId, address: formatAddress(member.advertised.main), isSelf, ...(report ?? silence) };
  }

  return newRoutes().get("/api/v1/overview", async (context) => {
    adminOf(context, "see the overview");
    const settledMs = clock.nowMs() - (cluster.isLone ? 0 : SETTLE_MS);
    const reports = await Promise.all([...new Set([...cluster.members(), cluster.self])].map(reportOf));
    const { version, durability } = facts();
    const { spareBytes, capacityBytes } = store.room();
    return context.json({
      version,
      stepMs: STEP_MS,
      points: pointsOf(reports.flatMap(({ steps }) => steps).filter(({ timeMs }) => timeMs <= settledMs)),
      brokers: reports.map(({ nodeId, address, isSelf, status }) => ({ nodeId, address, isSelf, status })),
      topics: topics.all().length,
      partitions: topics.partitionCount,
      store: {
        description: store.description,
        durability,
        isHealthy: store.problem() === undefined,
        spareBytes: finite(spareBytes),
        capacityBytes: finite(capacityBytes),
      },
      lostRecords: broker.rollbacks.holds.all().reduce((sum, loss) => sum + loss.toOffset - loss.fromOffset, 0),
      problems: [...new Set(reports.flatMap(({ problems }) => problems))].slice(0, MAX_PROBLEMS),
    } satisfies Overview);
  });
}
