// Kafka's ACL operations on a group, as bit numbers. Every client may do them all.
const GROUP_OPERATIONS = { read: 3, delete: 6, describe: 8, describeConfigs: 10, alterConfigs: 11 };
export const ALL_OPERATIONS = Object.values(GROUP_OPERATIONS).reduce((mask, bit) => mask | (1 << bit), 0);
