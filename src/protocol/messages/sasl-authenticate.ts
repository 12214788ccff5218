import { api, bytes, int16, int64, prose } from "../schema.ts";

export const SaslAuthenticate = api({
  key: 36,
  name: "SaslAuthenticate",
  minVersion: 0,
  maxVersion: 2,
  flexibleSince: 2,
  request: {
    authBytes: bytes,
  },
  response: {
    errorCode: int16,
    errorMessage: prose.nullable(),
    authBytes: bytes,
    sessionLifetimeMs: int64.since(1),
  },
});
