// Kafka reports what a client may do as a bit for each ACL operation. Without authentication, that is everything.
const [
  READ,
  WRITE,
  CREATE,
  DELETE,
  ALTER,
  DESCRIBE,
  CLUSTER_ACTION,
  DESCRIBE_CONFIGS,
  ALTER_CONFIGS,
  IDEMPOTENT_WRITE,
] = [3, 4, 5, 6, 7, 8, 9, 10, 11, 12] as const;

const bitsOf = (...operations: number[]): number => operations.reduce((bits, operation) => bits | (1 << operation), 0);
const COMMON = bitsOf(CREATE, ALTER, DESCRIBE, DESCRIBE_CONFIGS, ALTER_CONFIGS);

export const TOPIC_OPERATIONS = COMMON | bitsOf(READ, WRITE, DELETE);
export const CLUSTER_OPERATIONS = COMMON | bitsOf(CLUSTER_ACTION, IDEMPOTENT_WRITE);
export const GROUP_OPERATIONS = bitsOf(READ, DELETE, DESCRIBE, DESCRIBE_CONFIGS, ALTER_CONFIGS);
