/** What every declaration says about its versions. */
export interface Versioned {
  readonly name: string;
  readonly minVersion: number;
  readonly maxVersion: number;
  /** The first version with compact lengths and tagged fields (KIP-482), if any has them. */
  readonly flexibleSince?: number;
}

export function hasVersion(message: Versioned, version: number): boolean {
  return message.minVersion <= version && version <= message.maxVersion;
}

export function isFlexible(message: Versioned, version: number): boolean {
  return message.flexibleSince !== undefined && version >= message.flexibleSince;
}

/** Ends a sentence about a version that the message lacks. */
export function unknownVersion({ name, minVersion, maxVersion }: Versioned, version: number): string {
  return `is ${version}, but ${name} has versions ${minVersion} to ${maxVersion}`;
}
