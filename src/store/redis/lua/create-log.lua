#!lua flags=allow-oom
-- Makes an empty log, unless any trace of it exists: a log that lost its record must not start again from 0.
-- KEYS    the log's record; its set of streams; its first stream
-- ARGV    that stream's id
-- Result  'done'
if redis.call('EXISTS', KEYS[1], KEYS[2]) > 0 then return 'done' end

redis.call('XADD', KEYS[3], 'MAXLEN', 0, '0-1', '', '')
redis.call('SADD', KEYS[2], ARGV[1])
redis.call('HSET', KEYS[1], 'start', 0, 'base', 0, 'open', ARGV[1])
return 'done'
