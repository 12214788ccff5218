/** Divides a budget in proportion to backlogs. While it lasts each gets one first, in order, so that none starves. */
export function fairShares(backlogs: readonly number[], budget: number): number[] {
  let backlogLeft = backlogs.reduce((sum, backlog) => sum + backlog, 0);
  if (backlogLeft <= budget) return [...backlogs];

  let budgetLeft = budget;
  const firsts = backlogs.map((backlog) => {
    const first = Math.min(backlog, budgetLeft, 1);
    budgetLeft -= first;
    backlogLeft -= first;
    return { first, rest: backlog - first };
  });
  return firsts.map(({ first, rest }) => {
    const more = rest === 0 ? 0 : Math.round(budgetLeft * (rest / backlogLeft));
    budgetLeft -= more;
    backlogLeft -= rest;
    return first + more;
  });
}
