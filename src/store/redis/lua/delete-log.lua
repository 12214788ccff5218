#!lua flags=allow-oom
-- Drops every key of a log.
-- KEYS    the log's record; its set of streams; its streams
-- ARGV    the id of the stream that was open when the caller listed them, or '' for none
-- Result  'done' | 'changed', if the log has rolled since
local open = redis.pcall('HGET', KEYS[1], 'open')
if type(open) == 'string' and open ~= ARGV[1] then return 'changed' end

for _, key in ipairs(KEYS) do redis.call('UNLINK', key) end
return 'done'
