// Round values and times to mark a chart's axes with.

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const VALUE_TICKS = 4;
const TIME_TICKS = 7;
const TIME_STEPS_MS = [
  ...[1, 2, 5, 15, 30, 60, 120, 300, 900, 1800].map((seconds) => seconds * 1000),
  ...[1, 2, 4, 6, 12].map((hours) => hours * HOUR_MS),
  ...[1, 2, 5, 14, 30, 61, 183].map((days) => days * DAY_MS),
];

export interface Tick {
  readonly at: number;
  readonly label: string;
}

const multiples = (first: number, last: number, step: number): number[] =>
  Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);

export function formatValue(value: number, digits = 6): string {
  const size = Math.abs(value);
  const notation = size >= 1e12 || (size > 0 && size < 1e-4) ? 'scientific' : 'standard';
  const wholeDigits = notation === 'standard' ? Math.ceil(Math.log10(size + 1)) : 0;
  return (value || 0).toLocaleString('en', { notation, maximumSignificantDigits: Math.max(digits, wholeDigits) });
}

/** Ascending. The first and the last enclose the values. */
export function valueTicks(lowest: number, highest: number): Tick[] {
  // A flat line, or one that differs only by rounding, gets room above and below.
  const margin = highest - lowest > Math.abs(highest) * 1e-10 ? 0 : Math.abs(highest) / 10 || 1;
  const least = Math.max(1e-300, highest / VALUE_TICKS - lowest / VALUE_TICKS + margin / 2);
  const magnitude = 10 ** Math.floor(Math.log10(least));
  const step = magnitude * ([1, 2, 5].find((factor) => factor * magnitude >= least) ?? 10);
  return multiples(Math.floor((lowest - margin) / step), Math.ceil((highest + margin) / step), step).map((at) => ({
    at,
    label: formatValue(at, 12),
  }));
}

function timeLabel(time: Date, step: number): string {
  if (step >= 30 * DAY_MS) return time.toLocaleDateString(undefined, { dateStyle: 'medium' });
  if (step >= DAY_MS || time.toTimeString().startsWith('00:00:00')) {
    return time.toLocaleDateString(undefined, { month: 'short', day: 'numeric' });
  }
  return time.toLocaleTimeString(undefined, { timeStyle: step < 60_000 ? 'medium' : 'short' });
}

/** Round in the user's time zone. */
export function timeTicks(from: number, to: number): Tick[] {
  const least = (to - from) / TIME_TICKS;
  const step = TIME_STEPS_MS.find((candidate) => candidate >= least) ?? least;
  const offsetAt = (time: number): number => new Date(time).getTimezoneOffset() * 60_000;
  const [first, last] = [Math.ceil((from - offsetAt(from)) / step), Math.floor((to - offsetAt(to)) / step)];
  return multiples(first, last, step).map((local) => {
    const at = local + offsetAt(local + offsetAt(local));
    return { at, label: timeLabel(new Date(at), step) };
  });
}
