// What a device's charts show. It lives in the address, so that Back undoes a zoom and a link shares the view.
import { useSearchParams } from 'wouter';
import type { Span } from '../../ui/time-chart';

const MINUTE = 60;
const HOUR = 3600;
const DAY = 86_400;
const SHORTEST_SPAN_MS = 5000;
const LONGEST_SPAN_MS = 3660 * DAY * 1000;

/** In seconds. */
export const RANGES = {
  '15m': { label: 'Last 15 minutes', length: 15 * MINUTE, step: 1 },
  '1h': { label: 'Last hour', length: HOUR, step: 5 },
  '1d': { label: 'Last day', length: DAY, step: 2 * MINUTE },
  '7d': { label: 'Last 7 days', length: 7 * DAY, step: 15 * MINUTE },
  '30d': { label: 'Last 30 days', length: 30 * DAY, step: HOUR },
  '1y': { label: 'Last year', length: 365 * DAY, step: 12 * HOUR },
};
type Range = keyof typeof RANGES;

export interface ChartView {
  readonly range: Range;
  /** Without one, the charts follow the present. */
  readonly zoom: Span | undefined;
  /** Undefined until the user has chosen. */
  readonly fields: readonly string[] | undefined;
  /** The ids of the other devices. */
  readonly compared: readonly string[];
}

/** The part of a series request that says when. A live range starts on a step, so its points stay put as it moves. */
export function timesOf({ range, zoom }: ChartView): { from: number; to?: number; step?: number } {
  if (zoom) return zoom;
  const { length, step } = RANGES[range];
  return { from: Math.floor((Date.now() / 1000 - length) / step) * step * 1000, step };
}

export function spanOf(view: ChartView): Span {
  return view.zoom ?? { from: timesOf(view).from, to: Date.now() };
}

/** Stretched about its middle, moved by a share of its length, and kept out of the future. */
export function moved({ from, to }: Span, stretch: number, shift = 0): Span {
  const length = Math.min(LONGEST_SPAN_MS, Math.max(SHORTEST_SPAN_MS, (to - from) * stretch));
  const end = Math.min(Math.max(to, Date.now()), (from + to + length) / 2 + shift * length);
  return { from: Math.floor((end - length) / 1000) * 1000, to: Math.ceil(end / 1000) * 1000 };
}

export function useChartView(): [ChartView, (changes: Partial<ChartView>) => void] {
  const [search, setSearch] = useSearchParams();
  const [from = Number.NaN, to = Number.NaN] = search.getAll('zoom').map(Number);
  const view: ChartView = {
    range: (Object.keys(RANGES) as Range[]).find((range) => range === search.get('range')) ?? '1d',
    zoom: from < to ? { from, to } : undefined,
    fields: search.has('field') ? search.getAll('field') : undefined,
    compared: search.getAll('compare'),
  };
  const change = (changes: Partial<ChartView>): void => {
    const { range, zoom, fields, compared } = { ...view, ...changes };
    const next = new URLSearchParams(search);
    const lists = {
      range: [range],
      zoom: zoom ? [zoom.from, zoom.to] : [],
      // An empty name stands for the choice of none.
      field: fields?.length === 0 ? [''] : (fields ?? []),
      compare: compared,
    };
    for (const [name, values] of Object.entries(lists)) {
      next.delete(name);
      for (const value of values) next.append(name, String(value));
    }
    setSearch(next);
  };
  return [view, change];
}
