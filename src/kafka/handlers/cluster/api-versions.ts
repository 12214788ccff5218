import { ErrorCode } from "../../../protocol/error-codes.ts";
import { ApiVersions } from "../../../protocol/messages/api-versions.ts";
import type { Api } from "../../../protocol/schema.ts";
import { type Handler, handler } from "../../handler.ts";

const SOFTWARE_LABEL = /^[a-z\d]([a-z\d.-]*[a-z\d])?$/i;

/** By these, Java clients choose an epoch for each transaction (KIP-890) and tools tell that KIP-848 groups are on. */
const LEVELS = Object.entries({ "group.version": 1, "transaction.version": 2 });
const FEATURES = {
  finalizedFeaturesEpoch: 0,
  finalizedFeatures: LEVELS.map(([name, level]) => ({ name, minVersionLevel: level, maxVersionLevel: level })),
};
const SUPPORTED_FEATURES = LEVELS.map(([name, maxVersion]) => ({ name, minVersion: 0, maxVersion }));

export function rangeOf({ key, minVersion, maxVersion }: Api): {
  apiKey: number;
  minVersion: number;
  maxVersion: number;
} {
  return { apiKey: key, minVersion, maxVersion };
}

export function apiVersionsOf(apis: readonly Api[]): Handler<typeof ApiVersions> {
  const apiKeys = [...apis, ApiVersions].map(rangeOf).sort((a, b) => a.apiKey - b.apiKey);
  return handler(ApiVersions, async ({ clientSoftwareName, clientSoftwareVersion }, { version }) => {
    const isValid =
      version < 3 || (SOFTWARE_LABEL.test(clientSoftwareName) && SOFTWARE_LABEL.test(clientSoftwareVersion));
    if (!isValid) return { errorCode: ErrorCode.INVALID_REQUEST };
    // Before version 4, Java clients fail on a supported range that starts at 0 (KAFKA-17011).
    return { apiKeys, ...FEATURES, supportedFeatures: version >= 4 ? SUPPORTED_FEATURES : [] };
  });
}
