import type { Handler } from "../../handler.ts";
import { addOffsetsToTxn } from "./add-offsets-to-txn.ts";
import { addPartitionsToTxn } from "./add-partitions-to-txn.ts";
import { describeProducers } from "./describe-producers.ts";
import { describeTransactions } from "./describe-transactions.ts";
import { endTxn } from "./end-txn.ts";
import { initProducerId } from "./init-producer-id.ts";
import { listTransactions } from "./list-transactions.ts";
import { txnOffsetCommit } from "./txn-offset-commit.ts";

export const transactionHandlers: Handler[] = [
  initProducerId,
  addPartitionsToTxn,
  addOffsetsToTxn,
  txnOffsetCommit,
  endTxn,
  describeProducers,
  describeTransactions,
  listTransactions,
];
