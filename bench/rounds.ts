// Contenders take turns, so that all meet the same machine.
import { withSpread } from "./statistics.ts";

/** The figures of one turn. */
export type Sample = Record<string, number>;

/** Each contender's turns, by its name. */
export type Results = Record<string, Sample[]>;

export type Turn = () => Promise<Sample>;

/** Takes a turn, and shows its figures as progress. */
export async function shown(what: string, turn: Turn) {
  const sample = await turn();
  const figures = Object.entries(sample).map(([measure, value]) => `${measure}=${withSpread([value])}`);
  console.error(`${what}: ${figures.join(" ")}`);
  return sample;
}

/** Rounds that are not counted. */
export async function warmUp(rounds: number, turns: Record<string, Turn>) {
  for (let round = 1; round <= rounds; round++) {
    for (const [name, turn] of Object.entries(turns)) await shown(`warm-up ${round} of ${rounds}, ${name}`, turn);
  }
}

/** The order is reversed in each round, so that a drift in the machine's speed favours nobody. */
export async function inRounds(rounds: number, turns: Record<string, Turn>, beforeRound?: () => Promise<unknown>) {
  const names = Object.keys(turns);
  const results: Results = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 1; round <= rounds; round++, names.reverse()) {
    await beforeRound?.();
    for (const name of names) results[name].push(await shown(`round ${round} of ${rounds}, ${name}`, turns[name]));
  }
  return results;
}

/** The same turn for each contender. */
export function turnsOf<Each extends { name: string }>(contenders: Each[], turn: (each: Each) => Promise<Sample>) {
  return Object.fromEntries(contenders.map((each) => [each.name, () => turn(each)]));
}
