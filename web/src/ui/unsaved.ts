// Whatever holds work that is not saved says so here, and every way of leaving it asks first.
import { type RefObject, useLayoutEffect } from 'react';

const UNSAVED_CHANGES = 'You have changes that are not saved. Discard them?';

interface Work {
  readonly place: RefObject<Element | null>;
  readonly question: string;
}

const unsaved = new Set<Work>();

export const hasUnsaved = (): boolean => unsaved.size > 0;

export function useUnsaved(place: Work['place'], isUnsaved: boolean, question = UNSAVED_CHANGES): void {
  useLayoutEffect(() => {
    if (!isUnsaved) return undefined;
    const work = { place, question };
    unsaved.add(work);
    return () => void unsaved.delete(work);
  }, [place, isUnsaved, question]);
}

/** Asks if `part`, or else the page, holds unsaved work. */
export function mayLeave(part?: Element | null): boolean {
  const work = [...unsaved].find(({ place }) => !part || part.contains(place.current));
  return !work || confirm(work.question);
}

const addressOf = ({ pathname, search }: Location | URL): string => pathname + search;

/** For the router. What replaces the address is a filter, which leaves the page in place. */
export function navigateIfAllowed<Options extends { replace?: boolean }>(
  navigate: (to: string, options?: Options) => void,
  to: string,
  options?: Options,
): void {
  const stays = options?.replace || addressOf(new URL(to, location.href)) === addressOf(location);
  if (stays || mayLeave()) navigate(to, options);
}

/** Guards reloading, closing, Back and Forward. It must listen before the router does. */
export function guardBrowserNavigation(): void {
  addEventListener('beforeunload', (event) => hasUnsaved() && event.preventDefault());
  let shown = addressOf(location);
  const remember = (): void => {
    shown = addressOf(location);
  };
  // The router announces these two.
  for (const type of ['pushState', 'replaceState']) addEventListener(type, remember);
  addEventListener('popstate', (event) => {
    if (addressOf(location) === shown || mayLeave()) return remember();
    // The move cannot be cancelled, only hidden from the router and made again in reverse.
    event.stopImmediatePropagation();
    history.pushState(null, '', shown);
  });
}
