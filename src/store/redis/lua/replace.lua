#!lua flags=allow-oom
-- Seals the stream of a rewrite, and puts it in place of a run of sealed segments.
-- KEYS    the log's record; its set of streams; the new stream; the streams to drop
-- ARGV    claim id; the seal; the new segment's field and value; then the field and the stream id of each to drop
-- Result  'done' | 'fenced' | 'missing'
if redis.call('HGET', KEYS[1], 'claim') ~= ARGV[1] then return 'fenced' end
if redis.call('EXISTS', KEYS[3]) == 0 then return 'missing' end

redis.call('XSETID', KEYS[3], ARGV[2])
for i = 4, #KEYS do
  redis.call('HDEL', KEYS[1], ARGV[2 * i - 3])
  redis.call('UNLINK', KEYS[i])
  redis.call('SREM', KEYS[2], ARGV[2 * i - 2])
end
redis.call('HSET', KEYS[1], ARGV[3], ARGV[4])
redis.call('HDEL', KEYS[1], 'staged')
return 'done'
