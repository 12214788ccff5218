import { groupBy } from "../../../base/group-by.ts";
import { aclToWire, filterFromWire } from "../../../protocol/acl-codes.ts";
import { DescribeAcls } from "../../../protocol/messages/describe-acls.ts";
import { handler } from "../../handler.ts";
import { errorOf } from "../outcome.ts";
import { refusalTo, UNKNOWN_CODE } from "./refusals.ts";

export const describeAcls = handler(DescribeAcls, async (request, context) => {
  const refusal = refusalTo("Describe", context);
  const filter = filterFromWire(request);
  if (refusal || !filter) return errorOf(refusal ?? UNKNOWN_CODE);

  const found = context.security.acls.find(filter).map(aclToWire);
  const byResource = groupBy(found, (acl) => `${acl.resourceType} ${acl.patternType} ${acl.resourceName}`);
  return { resources: [...byResource.values()].map((acls) => ({ ...acls[0], acls })) };
});
