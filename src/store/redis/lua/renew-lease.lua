#!lua flags=allow-oom
-- Starts or extends a holder's lease, and forgets the leases that have run out.
-- KEYS    the store's record; the leases
-- ARGV    the store's id; holder; lease id; length in ms; 'take' to end another live lease of this holder, or 'renew'
-- Result  'renewed' | 'superseded' | 'store-gone'
local storeId, holder, lease, lengthMs, mode = unpack(ARGV)
if redis.call('HGET', KEYS[1], 'id') ~= storeId then return 'store-gone' end

local time = redis.call('TIME')
local nowMs = time[1] * 1000 + math.floor(time[2] / 1000)
local leases = redis.call('HGETALL', KEYS[2])
for i = 1, #leases, 2 do
  local id, endMs = leases[i + 1]:match('^(%S+) (%d+)$')
  if leases[i] ~= holder then
    if tonumber(endMs) <= nowMs then redis.call('HDEL', KEYS[2], leases[i]) end
  elseif mode == 'renew' and id ~= lease and tonumber(endMs) > nowMs then
    return 'superseded'
  end
end
redis.call('HSET', KEYS[2], holder, string.format('%s %d', lease, nowMs + lengthMs))
return 'renewed'
