import { present } from "../../base/assert.ts";
import { allOver } from "../../base/in-batches.ts";
import type { Member } from "../../cluster/cluster.ts";
import type { Api, RequestOf, ResponseInit } from "../../protocol/schema.ts";
import type { Answer, Handler, RequestContext } from "../handler.ts";
import { LinkBroke } from "./link.ts";

/** Nobody owns what does not exist, or anything while there are no members. This broker then says so itself. */
export type Owner = Member | undefined;

/** Gets a request answered by the brokers that own what it names. `local` answers for this one. */
export interface Route<A extends Api = Api> {
  readonly api: A;
  handle(request: RequestOf<A>, context: RequestContext, local: Handler<A>): Promise<Answer<A>>;
}

/** The part of a request that one owner answers. */
export interface Piece<Request> {
  readonly owner: Owner;
  readonly request: Request;
}

export interface Plan<A extends Api> {
  /** One for each owner. */
  split(request: RequestOf<A>, context: RequestContext): Piece<RequestOf<A>>[];
  /** The answer to a piece whose owner gave none. */
  unanswered(request: RequestOf<A>, cause: LinkBroke, version: number): ResponseInit<A>;
  /** Left out if there is always one piece. */
  merge?(answers: ResponseInit<A>[]): ResponseInit<A>;
  /** Whether the owner may keep the request for as long as a rebalance takes. */
  readonly parks?: boolean;
}

export const isElsewhere = (owner: Owner, { broker }: Pick<RequestContext, "broker">): owner is Member =>
  owner !== undefined && owner.nodeId !== broker.nodeId;

/** Groups items by owner, keeping their order. */
export function byOwner<T>(
  items: readonly T[],
  context: RequestContext,
  ownerOf: (item: T) => Owner,
): { owner: Owner; items: T[] }[] {
  const groups = new Map<number | undefined, { owner: Owner; items: T[] }>();
  for (const item of items) {
    const found = ownerOf(item);
    const owner = isElsewhere(found, context) ? found : undefined;
    const group = groups.get(owner?.nodeId) ?? { owner, items: [] };
    group.items.push(item);
    groups.set(owner?.nodeId, group);
  }
  return [...groups.values()];
}

/** A broken link becomes an answer. Any other error is thrown on. */
export function whenBroken<T>(answer: (cause: LinkBroke) => T): (error: unknown) => T {
  return (error) => {
    if (error instanceof LinkBroke) return answer(error);
    throw error;
  };
}

/** Starts the piece before it returns, so that pieces take effect in the order of the calls. */
export function answerPiece<A extends Api>(
  { owner, request }: Piece<RequestOf<A>>,
  plan: Plan<A>,
  context: RequestContext,
  local: Handler<A>,
): Promise<ResponseInit<A>> {
  // Only a Produce with acks=0 and a Fetch are ever answered with anything but a response.
  if (!isElsewhere(owner, context)) return local.handle(request, context) as Promise<ResponseInit<A>>;
  const answer = context.links.ask(owner, local.api, request as never, context, { waitMs: plan.parks ? Infinity : 0 });
  return (answer as Promise<ResponseInit<A>>).catch(
    whenBroken((cause) => plan.unanswered(request, cause, context.version)),
  );
}

export function route<A extends Api>(api: A, plan: Plan<A>): Route<A> {
  return {
    api,
    async handle(request, context, local) {
      const pieces = plan.split(request, context);
      if (!pieces.some(({ owner }) => isElsewhere(owner, context))) return local.handle(request, context);
      const answers = await allOver(pieces.map((piece) => answerPiece(piece, plan, context, local)));
      return plan.merge?.(answers) ?? present(answers[0], "an answer");
    },
  };
}
