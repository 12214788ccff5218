#!lua flags=no-writes
-- Sizes a stream's entries without sending them. One call does a few milliseconds of work.
-- KEYS    the stream
-- ARGV    the offset to go on from
-- Result  end offset and payload bytes, in turn, of the next entries; none at the end
local MAX_FIELDS, MAX_BYTES = 2000, 2 * 1024 * 1024
local sizes, fields, total, offset = {}, 0, 0, ARGV[1]

while fields < MAX_FIELDS and total < MAX_BYTES do
  local entry = redis.call('XRANGE', KEYS[1], offset .. '-1', '+', 'COUNT', 1)[1]
  if not entry then break end
  local bytes = 0
  for i = 2, #entry[2], 2 do bytes = bytes + #entry[2][i] end
  offset, fields, total = entry[1]:match('^%d+'), fields + #entry[2] / 2, total + bytes
  sizes[#sizes + 1] = offset
  sizes[#sizes + 1] = bytes
end
return sizes
