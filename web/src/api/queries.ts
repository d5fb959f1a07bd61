// Reading and changing through one cache. Any change refreshes whatever is on screen.
import {
  MutationCache,
  QueryClient,
  type UseMutationResult,
  type UseQueryResult,
  useMutation,
  useQuery,
} from '@tanstack/react-query';
import { useRef } from 'react';
import { call, withQuery } from './client';
import { useIsBehindDialog } from './open-dialogs';

/** For what changes by itself. A hidden tab does not poll. */
export const LIVE_MS = 10_000;
export const WAITING_MS = 1000;
const LARGEST_PAGE = 100;

export const refreshAll = (): void => void queryClient.invalidateQueries();

export const queryClient: QueryClient = new QueryClient({
  // The browser's own idea of being offline means nothing on an isolated network.
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always', gcTime: 0 } },
  mutationCache: new MutationCache({ onSettled: refreshAll }),
});

export interface ReadOptions<Answer> {
  /** A function returns false to stop. */
  readonly refreshMs?: number | ((answer: Answer | undefined) => number | false);
  /** Goes on showing the last answer while another path loads, so that a table does not jump. */
  readonly keepPrevious?: boolean;
}

/** Reads nothing while `path` is false. Behind a dialog, it goes on giving the answer that it had. */
export function useApi<Answer>(path: string | false, options: ReadOptions<Answer> = {}): UseQueryResult<Answer> {
  const { refreshMs, keepPrevious } = options;
  const query = useQuery<Answer>({
    queryKey: [path],
    queryFn: () => call<Answer>('GET', path as string),
    enabled: path !== false,
    refetchInterval: ({ state }) => (typeof refreshMs === 'function' ? refreshMs(state.data) : refreshMs),
    placeholderData: keepPrevious ? (previous) => previous : undefined,
  });
  const shown = useRef({ path, data: query.data });
  const isHeld = useIsBehindDialog() && shown.current.path === path && shown.current.data !== undefined;
  if (!isHeld) shown.current = { path, data: query.data };
  return isHeld ? ({ ...query, data: shown.current.data } as UseQueryResult<Answer>) : query;
}

async function readAll<Item>(path: string, plural: string): Promise<Item[]> {
  const items: Item[] = [];
  for (let page = 1; ; page++) {
    const answer = await call<Record<string, unknown>>('GET', withQuery(path, { page, limit: LARGEST_PAGE }));
    const more = answer[plural] as Item[];
    items.push(...more);
    if (more.length === 0 || items.length >= Number(answer.total ?? 0)) return items;
  }
}

/** Every page of a collection, to choose from. Empty while it loads, and for a role that cannot read it. */
export function useAll<Item>(path: string | false, plural: string): Item[] {
  const queryFn = (): Promise<Item[]> => readAll<Item>(path as string, plural);
  return useQuery({ queryKey: [path, 'all'], queryFn, enabled: path !== false }).data ?? [];
}

export function useChange<Answer, Input = void>(
  change: (input: Input) => Promise<Answer>,
): UseMutationResult<Answer, Error, Input> {
  return useMutation({ mutationFn: change });
}
