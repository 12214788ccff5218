#!lua flags=allow-oom
-- An XADD that a full Redis takes. Like a plain one, it fails on a sealed stream.
-- KEYS    the open stream
-- ARGV    the entry's id; its fields and values
-- Result  the id | nil, if the stream is missing
return redis.call('XADD', KEYS[1], 'NOMKSTREAM', unpack(ARGV))
