#!lua flags=allow-oom
-- Opens an empty stream for a rewrite, and records it so that a later claim can drop it.
-- KEYS    the log's record; its set of streams; the new stream
-- ARGV    claim id; the new stream's id; its base offset
-- Result  'done' | 'fenced'
if redis.call('HGET', KEYS[1], 'claim') ~= ARGV[1] then return 'fenced' end

redis.call('XADD', KEYS[3], 'MAXLEN', 0, ARGV[3] .. '-1', '', '')
redis.call('SADD', KEYS[2], ARGV[2])
redis.call('HSET', KEYS[1], 'staged', ARGV[2])
return 'done'
