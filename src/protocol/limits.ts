/** Kafka's limit on a string, compact or not. */
export const MAX_STRING_BYTES = 32_767;

/**
 * The most array elements and tagged fields, all counted together, in a request or an embedded message. A byte on the
 * wire can become an object in memory, so the size of a frame is no bound. Fetching 10,000 topics takes 20,000.
 */
export const MAX_REQUEST_ELEMENTS = 250_000;

/** The same for a response. Metadata for 200,000 partitions with three replicas takes 1.4 million. */
export const MAX_RESPONSE_ELEMENTS = 5_000_000;
