/** In UTF-8. The rest of a table key is left for the record's type. */
export const MAX_ID_BYTES = 1000;
/** Ids spread evenly over 16 shards, so a deployment holds about 800,000. */
export const MAX_IDS_PER_SHARD = 50_000;
/** An id with no transaction under way is forgotten when it has been unused this long. */
export const ID_EXPIRY_MS = 7 * 24 * 60 * 60_000;

export const MAX_TIMEOUT_MS = 15 * 60_000;
export const MAX_TRANSACTION_PARTITIONS = 20_000;
export const MAX_TRANSACTION_GROUPS = 100;

/** The last epoch that a producer is given. The one above, the largest int16, is kept for its last markers. */
export const LAST_EPOCH = 2 ** 15 - 2;
