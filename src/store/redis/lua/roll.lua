#!lua flags=allow-oom
-- Seals the open stream, or drops it if it is empty, and opens the next.
-- KEYS    the log's record; its set of streams; the open stream; the next stream
-- ARGV    claim id; the next stream's id; the log's end offset; snapshot; the seal;
--         the sealed segment's field and value, unless it is empty
-- Result  'done' | 'fenced' | 'missing'
local claim, nextId, endOffset, snapshot, seal, field, segment = unpack(ARGV)
if redis.call('HGET', KEYS[1], 'claim') ~= claim then return 'fenced' end
if redis.call('EXISTS', KEYS[3]) == 0 then return 'missing' end

if field then
  redis.call('XSETID', KEYS[3], seal)
  redis.call('HSET', KEYS[1], field, segment)
else
  redis.call('UNLINK', KEYS[3])
  redis.call('SREM', KEYS[2], redis.call('HGET', KEYS[1], 'open'))
end
redis.call('XADD', KEYS[4], 'MAXLEN', 0, endOffset .. '-1', '', '')
redis.call('SADD', KEYS[2], nextId)
redis.call('HSET', KEYS[1], 'open', nextId, 'base', endOffset, 'snapshot', snapshot)
redis.call('HDEL', KEYS[1], 'end')
return 'done'
