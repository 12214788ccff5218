import { ErrorCode } from "../../../protocol/error-codes.ts";
import { ApiVersions } from "../../../protocol/messages/api-versions.ts";
import type { Api } from "../../../protocol/schema.ts";
import { type Handler, handler } from "../../handler.ts";

const SOFTWARE_LABEL = /^[a-z\d]([a-z\d.-]*[a-z\d])?$/i;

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
    return isValid ? { apiKeys } : { errorCode: ErrorCode.INVALID_REQUEST };
  });
}
