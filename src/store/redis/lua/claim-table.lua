#!lua flags=allow-oom
-- Takes a table from a lease that the caller has found ended, or its own.
-- KEYS    the table
-- ARGV    that lease's id, or '' for none; new holder; new lease id; new claim id
-- Result  the new epoch | 'changed', if the table has another lease by now
local previous, holder, lease, claim = unpack(ARGV)
local found = redis.call('HMGET', KEYS[1], 'lease', 'epoch')
if (found[1] or '') ~= previous then return 'changed' end

local epoch = (found[2] or -1) + 1
redis.call('HSET', KEYS[1], 'epoch', string.format('%d', epoch), 'holder', holder, 'lease', lease, 'claim', claim)
return epoch
