import {
  keepPreviousData,
  QueryClient,
  type UseMutationResult,
  type UseQueryResult,
  useIsFetching,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import type { Connection } from "../../src/http/shapes/server.ts";
import type { PipelineReport } from "../../src/ingest/hosting/supervised-job.ts";
import { call, Refusal, token } from "./http.ts";

export const hasStatus = (error: unknown, status: number): boolean =>
  error instanceof Refusal && error.status === status;
export const isDenied = (error: unknown): boolean => hasStatus(error, 403);

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      retry: (failures, error) => hasStatus(error, 0) || (failures < 3 && hasStatus(error, 429)),
      retryDelay: 1000,
      refetchOnWindowFocus: false,
      // The server may be on this machine, which needs no network.
      networkMode: "always",
    },
    mutations: { networkMode: "always", gcTime: 0 },
  },
});

// One user's data must not show to the next.
token.onChange(() => queryClient.clear());

/** Asks again every `everyMs` while the page is in view. */
export function useGet<Reply>(path: string, everyMs?: number): UseQueryResult<Reply> {
  return useQuery({
    queryKey: [path],
    queryFn: ({ signal }) => call<Reply>("GET", path, undefined, signal),
    refetchInterval: ({ state }) => (isDenied(state.error) ? false : (everyMs ?? false)),
    placeholderData: keepPreviousData,
  });
}

/** While it is, each read waits and asks again, and shows no error of its own. */
export const useIsServerAway = (): boolean =>
  useIsFetching({ predicate: ({ state }) => hasStatus(state.fetchFailureReason, 0) }) > 0;

/** A change on the server, after which all that is shown is read again. */
export function useChange<Input = void, Reply = unknown>(
  change: (input: Input) => Promise<Reply>,
): UseMutationResult<Reply, Error, Input> {
  return useMutation({ mutationFn: change, onSuccess: () => void queryClient.invalidateQueries() });
}

export const useConnection = (): UseQueryResult<Connection> => useGet("api/v1/connect");

/** Unknown until the server has answered. */
export const useTakesPasswords = (): boolean | undefined =>
  useGet<{ takesPasswords: boolean }>("session").data?.takesPasswords;

/** Draws its user again at each poll, which keeps "5 s ago" true. */
export const usePipelines = (): UseQueryResult<{ pipelines: PipelineReport[] }> =>
  useQuery({
    queryKey: ["pipelines"],
    queryFn: ({ signal }) => call("GET", "api/v1/pipelines", undefined, signal),
    refetchInterval: 2000,
    notifyOnChangeProps: "all",
  });
