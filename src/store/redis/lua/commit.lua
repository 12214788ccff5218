#!lua flags=allow-oom
-- Changes a table's records if every expectation holds.
-- KEYS    the table
-- ARGV    the owner's claim id, or '' for a shared table; the writer's field; how many of its commits went unanswered;
--         the number of expectations; then a field and a value for each expectation and each change.
--         A value is '=' and its text, or '' for no record.
-- Result  'committed' | 'conflict' | 'fenced'
local key, claim, writer, unanswered = KEYS[1], ARGV[1], ARGV[2], tonumber(ARGV[3])
local firstChange = 5 + 2 * ARGV[4]
if claim ~= '' and redis.call('HGET', key, 'claim') ~= claim then return 'fenced' end

-- A commit that its writer gave up on may still be in the network. It must not land after a later one.
local noted = tonumber(redis.call('HGET', key, writer) or 0)
if unanswered < noted then return 'fenced' end
if unanswered > noted then redis.call('HSET', key, writer, ARGV[3]) end

for i = 5, firstChange - 1, 2 do
  local text = redis.call('HGET', key, ARGV[i])
  if (text and '=' .. text or '') ~= ARGV[i + 1] then return 'conflict' end
end
for i = firstChange, #ARGV, 2 do
  if ARGV[i + 1] == '' then
    redis.call('HDEL', key, ARGV[i])
  else
    redis.call('HSET', key, ARGV[i], ARGV[i + 1]:sub(2))
  end
end
return 'committed'
