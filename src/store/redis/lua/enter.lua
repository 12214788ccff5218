#!lua flags=allow-oom
-- Creates the store's record if there is none, and notes that this run of Redis is fit for strict writes.
-- KEYS    the store's record
-- ARGV    format version; id for a new store; Redis's run_id, or '' to leave the noted one
-- Result  the store's id
local format, id, runId = ARGV[1], ARGV[2], ARGV[3]

if redis.call('EXISTS', KEYS[1]) == 0 then redis.call('HSET', KEYS[1], 'format', format, 'id', id) end
if runId ~= '' then redis.call('HSET', KEYS[1], 'run', runId) end
return redis.call('HGET', KEYS[1], 'id')
