#!lua flags=allow-oom
-- Ends a lease, unless a later one of the same holder has replaced it.
-- KEYS    the leases
-- ARGV    holder; lease id
-- Result  'done'
local id = (redis.call('HGET', KEYS[1], ARGV[1]) or ''):match('^%S+')
if id == ARGV[2] then redis.call('HDEL', KEYS[1], ARGV[1]) end
return 'done'
