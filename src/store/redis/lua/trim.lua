#!lua flags=allow-oom
-- Raises a log's start, then drops sealed segments.
-- KEYS    the log's record; its set of streams; the streams to drop
-- ARGV    claim id; the new start offset; the new note, or '' to keep the old;
--         then the field and the stream id of each segment to drop
-- Result  'done' | 'fenced'
if redis.call('HGET', KEYS[1], 'claim') ~= ARGV[1] then return 'fenced' end

redis.call('HSET', KEYS[1], 'start', ARGV[2])
if ARGV[3] ~= '' then redis.call('HSET', KEYS[1], 'note', ARGV[3]) end
for i = 3, #KEYS do
  redis.call('HDEL', KEYS[1], ARGV[2 * i - 2])
  redis.call('UNLINK', KEYS[i])
  redis.call('SREM', KEYS[2], ARGV[2 * i - 1])
end
return 'done'
