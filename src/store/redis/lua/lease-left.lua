#!lua flags=no-writes
-- How long a lease has left, by Redis's clock.
-- KEYS    the leases
-- ARGV    holder; lease id
-- Result  milliseconds, or 0 if it has ended
local id, endMs = (redis.call('HGET', KEYS[1], ARGV[1]) or ''):match('^(%S+) (%d+)$')
if id ~= ARGV[2] then return 0 end

local time = redis.call('TIME')
return math.max(endMs - time[1] * 1000 - math.floor(time[2] / 1000), 0)
