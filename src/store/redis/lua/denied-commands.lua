#!lua flags=no-writes
-- Tries command lines against the caller's ACL, without running them.
-- KEYS    none
-- ARGV    command lines, with words parted by spaces
-- Result  the name of each command that is denied or disabled
local denied = {}
for _, line in ipairs(ARGV) do
  local words = {}
  for word in line:gmatch('%S+') do words[#words + 1] = word end
  local exists, allowed = pcall(redis.acl_check_cmd, unpack(words))
  if not (exists and allowed) then denied[#denied + 1] = words[1] end
end
return denied
