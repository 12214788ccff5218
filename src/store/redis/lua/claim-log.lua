#!lua flags=allow-oom
-- Takes a log from a lease that the caller has found ended, or its own: raises the epoch and seals the open stream.
-- KEYS    the log's record; its open stream
-- ARGV    that lease's id, or '' for none; new holder; new lease id; new claim id; the open stream's id; the seal
-- Result  the record's fields and values | 'changed', if the lease or stream is another by now | 'missing'
local previous, holder, lease, claim, open, seal = unpack(ARGV)
local found = redis.call('HMGET', KEYS[1], 'lease', 'open', 'epoch', 'end')
if (found[1] or '') ~= previous or found[2] ~= open then return 'changed' end
if redis.call('EXISTS', KEYS[2]) == 0 then return 'missing' end

local epoch, endOffset = (found[3] or -1) + 1, found[4]
if not endOffset then
  -- Unlike the last entry's id, this one stays when an entry is lost, so the end never falls.
  local info = redis.call('XINFO', 'STREAM', KEYS[2])
  for i = 1, #info, 2 do
    if info[i] == 'last-generated-id' then endOffset = info[i + 1]:match('^%d+') end
  end
  redis.call('XSETID', KEYS[2], seal)
end
redis.call('HSET', KEYS[1], 'epoch', string.format('%d', epoch), 'holder', holder, 'lease', lease, 'claim', claim,
  'end', endOffset)
return redis.call('HGETALL', KEYS[1])
