#!lua flags=allow-oom
-- Drops the stream of a rewrite, unless it has become a segment.
-- KEYS    the log's record; its set of streams; the stream
-- ARGV    claim id; the stream's id
-- Result  'done' | 'fenced'
if redis.call('HGET', KEYS[1], 'claim') ~= ARGV[1] then return 'fenced' end
if redis.call('HGET', KEYS[1], 'staged') ~= ARGV[2] then return 'done' end

redis.call('UNLINK', KEYS[3])
redis.call('SREM', KEYS[2], ARGV[2])
redis.call('HDEL', KEYS[1], 'staged')
return 'done'
