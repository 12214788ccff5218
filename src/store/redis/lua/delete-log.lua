#!lua flags=allow-oom
-- Drops every key of a log.
-- KEYS    the log's record; its set of streams; its streams
-- ARGV    the id of the stream that was open when the caller listed them, or '' for none
-- Result  'done' | 'changed', if the log has gained a stream since
local open = redis.pcall('HGET', KEYS[1], 'open')
if type(open) == 'string' and open ~= ARGV[1] then return 'changed' end
local listed = {}
for _, key in ipairs(KEYS) do listed[key] = true end
for _, id in ipairs(redis.pcall('SMEMBERS', KEYS[2])) do
  if not listed[KEYS[1] .. ':' .. id] then return 'changed' end
end

for _, key in ipairs(KEYS) do redis.call('UNLINK', key) end
return 'done'
