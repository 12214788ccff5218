// Between ACLs in words and the codes that CreateAcls, DescribeAcls and DeleteAcls carry.
import { type Acl, type AclFilter, OPERATIONS, PATTERN_TYPES, PERMISSIONS, RESOURCE_TYPES } from "../base/acl.ts";

const ANY = 1;
const FIRST = 2;
const FILTER_PATTERN_TYPES = ["Match", ...PATTERN_TYPES] as const;

/** CreateAcls calls `patternType` `resourcePatternType`. */
interface WireAcl {
  readonly resourceType: number;
  readonly resourceName: string;
  readonly patternType: number;
  readonly principal: string;
  readonly host: string;
  readonly operation: number;
  readonly permissionType: number;
}

export interface WireFilter {
  readonly resourceTypeFilter: number;
  readonly resourceNameFilter: string | null;
  readonly patternTypeFilter: number;
  readonly principalFilter: string | null;
  readonly hostFilter: string | null;
  readonly operation: number;
  readonly permissionType: number;
}

const codeOf = <Word>(words: readonly Word[], word: Word | undefined): number =>
  word === undefined ? ANY : FIRST + words.indexOf(word);

export function aclToWire(acl: Acl): WireAcl {
  return {
    resourceType: codeOf(RESOURCE_TYPES, acl.resourceType),
    resourceName: acl.resourceName,
    patternType: codeOf(FILTER_PATTERN_TYPES, acl.patternType),
    principal: acl.principal,
    host: acl.host,
    operation: codeOf(OPERATIONS, acl.operation),
    permissionType: codeOf(PERMISSIONS, acl.permission),
  };
}

/** `undefined` if a code is unknown, or is for filters only. */
export function aclFromWire({ resourceName, principal, host, ...codes }: WireAcl): Acl | undefined {
  const resourceType = RESOURCE_TYPES[codes.resourceType - FIRST];
  const patternType = FILTER_PATTERN_TYPES[codes.patternType - FIRST];
  const operation = OPERATIONS[codes.operation - FIRST];
  const permission = PERMISSIONS[codes.permissionType - FIRST];
  if (!resourceType || !patternType || patternType === "Match" || !operation || !permission) return undefined;
  return { resourceType, resourceName, patternType, principal, host, operation, permission };
}

export function filterToWire(filter: AclFilter): WireFilter {
  return {
    resourceTypeFilter: codeOf(RESOURCE_TYPES, filter.resourceType),
    resourceNameFilter: filter.resourceName ?? null,
    patternTypeFilter: codeOf(FILTER_PATTERN_TYPES, filter.patternType),
    principalFilter: filter.principal ?? null,
    hostFilter: filter.host ?? null,
    operation: codeOf(OPERATIONS, filter.operation),
    permissionType: codeOf(PERMISSIONS, filter.permission),
  };
}

/** `undefined` if a code is unknown. */
export function filterFromWire(wire: WireFilter): AclFilter | undefined {
  let isKnown = true;
  const wordOf = <Word>(words: readonly Word[], code: number): Word | undefined => {
    isKnown &&= code === ANY || code - FIRST in words;
    return words[code - FIRST];
  };
  const filter = {
    resourceType: wordOf(RESOURCE_TYPES, wire.resourceTypeFilter),
    resourceName: wire.resourceNameFilter ?? undefined,
    patternType: wordOf(FILTER_PATTERN_TYPES, wire.patternTypeFilter),
    principal: wire.principalFilter ?? undefined,
    host: wire.hostFilter ?? undefined,
    operation: wordOf(OPERATIONS, wire.operation),
    permission: wordOf(PERMISSIONS, wire.permissionType),
  };
  return isKnown ? filter : undefined;
}
