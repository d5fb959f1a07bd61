// Lines over time: each step's mean, in a band from its lowest reading to its highest. Dragging across it zooms.
import { type PointerEvent, type ReactNode, useMemo, useState } from 'react';
import type { Point } from '../api/types';
import { formatValue, timeTicks, valueTicks } from './axes';
import type { Tone } from './badge';
import { Legend } from './charts';
import { formatTime } from './format';
import { visible } from './text';

/** A line breaks at a silence this many times as long as its usual one. */
const GAP_FACTOR = 10;
/** A line of so few points marks each. A point that stands alone is always marked. */
const MAX_DOTS = 40;
/** Of the chart's width. A shorter drag is a click. */
const LEAST_DRAG = 0.01;

export interface Span {
  readonly from: number;
  readonly to: number;
}

export interface Line {
  readonly name: string;
  readonly tone: Tone;
  readonly points: readonly (Point & { readonly at: number })[];
}

interface TimeChartProps {
  readonly label: string;
  readonly span: Span;
  readonly lines: readonly Line[];
  onZoom(span: Span): void;
}

const percent = (share: number): string => `${100 * share}%`;

function unbrokenRuns(points: Line['points']): Line['points'][] {
  const pauses = points.map(({ at }, index) => at - (points[index - 1]?.at ?? at));
  const usual = pauses.toSorted((a, b) => a - b)[pauses.length >> 1] ?? 0;
  const starts = pauses.flatMap((pause, index) => (index === 0 || pause > GAP_FACTOR * usual ? [index] : []));
  return starts.map((start, index) => points.slice(start, starts[index + 1]));
}

function pathsOf(
  { points }: Line,
  place: (at: number, value: number) => string,
): Record<'band' | 'mean' | 'dots', string> {
  const runs = unbrokenRuns(points);
  const trace = (run: Line['points'], key: 'min' | 'max' | 'avg'): string =>
    run.map((point) => place(point.at, point[key])).join(' ');
  return {
    band: runs.map((run) => `M${trace(run, 'max')} ${trace(run.toReversed(), 'min')}Z`).join(''),
    mean: runs.map((run) => `M${trace(run, 'avg')}`).join(''),
    // A stroke of no length still gets its round caps.
    dots: runs
      .filter((run) => run.length === 1 || points.length <= MAX_DOTS)
      .flatMap((run) => run.map(({ at, avg }) => `M${place(at, avg)}h0`))
      .join(''),
  };
}

/** The point nearest to the time, or else the last. */
function readout({ points }: Line, time = Infinity): string {
  const next = points.findIndex(({ at }) => at >= time);
  const [before, after] = [points.at(Math.max(next, 0) - 1), points[next]];
  const point = after && (next === 0 || after.at - time < time - (before?.at ?? 0)) ? after : before;
  if (!point) return 'no readings';
  const spread = point.min < point.max ? ` (${formatValue(point.min)} to ${formatValue(point.max)})` : '';
  return `${formatValue(point.avg)}${spread}${Number.isFinite(time) ? `, ${formatTime(point.time)}` : ''}`;
}

function drawingOf(lines: readonly Line[], { from, to }: Span): { labels: string[]; svg: ReactNode } {
  const values = lines.flatMap(({ points }) => points.flatMap(({ min, max }) => [min, max]));
  const ticks = values.length > 0 ? valueTicks(Math.min(...values), Math.max(...values)) : valueTicks(0, 1);
  const [bottom, top] = [ticks[0]?.at ?? 0, ticks.at(-1)?.at ?? 1];
  const heightOf = (value: number): string => ((100 * (top - value)) / (top - bottom)).toFixed(2);
  const place = (at: number, value: number): string =>
    `${((100 * (at - from)) / (to - from)).toFixed(2)},${heightOf(value)}`;
  const svg = (
    <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
      <path className="grid" d={ticks.map(({ at }) => `M0,${heightOf(at)}H100`).join('')} />
      {lines.map((line) => {
        const { band, mean, dots } = pathsOf(line, place);
        return (
          <g key={line.name} className={line.tone}>
            <path className="band" d={band} />
            <path className="mean" d={mean} />
            <path className="mean dots" d={dots} />
          </g>
        );
      })}
    </svg>
  );
  return { labels: ticks.map(({ label }) => label).reverse(), svg };
}

export function TimeChart({ label, span, lines, onZoom }: TimeChartProps): ReactNode {
  // Both are shares of the width.
  const [pointer, setPointer] = useState<number>();
  const [anchor, setAnchor] = useState<number>();
  const { labels, svg } = useMemo(() => drawingOf(lines, span), [lines, span]);
  const { from, to } = span;
  const timeAt = (share: number): number => Math.round(from + share * (to - from));
  const shareOf = ({ currentTarget, clientX }: PointerEvent): number => {
    const { left, width } = currentTarget.getBoundingClientRect();
    return Math.min(1, Math.max(0, (clientX - left) / width));
  };
  const [start, end] = [Math.min(anchor ?? 1, pointer ?? 1), Math.max(anchor ?? 0, pointer ?? 0)];

  const press = (event: PointerEvent): void => {
    if (event.button !== 0) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    setAnchor(shareOf(event));
    setPointer(shareOf(event));
  };
  const release = (): void => {
    setAnchor(undefined);
    if (end - start >= LEAST_DRAG) onZoom({ from: timeAt(start), to: timeAt(end) });
  };
  const time = pointer === undefined ? undefined : timeAt(pointer);
  return (
    <div className="stack tight">
      <div className="chart time-chart" role="img" aria-label={`${label}, over time`}>
        <div className="y-axis">
          {labels.map((text) => (
            <span key={text}>{text}</span>
          ))}
        </div>
        <div
          className="plot"
          onPointerDown={press}
          onPointerUp={release}
          onPointerCancel={() => setAnchor(undefined)}
          onPointerMove={(event) => setPointer(shareOf(event))}
          onPointerLeave={() => setPointer(undefined)}
        >
          {svg}
          {pointer !== undefined && (
            <div className="selection" style={{ left: percent(start), width: percent(end - start) }} />
          )}
        </div>
        <div className="x-axis">
          {timeTicks(from, to).map((tick) => (
            <span key={tick.at} style={{ left: percent((tick.at - from) / (to - from)) }}>
              {tick.label}
            </span>
          ))}
        </div>
      </div>
      <Legend entries={lines.map((line) => ({ ...line, name: visible(line.name), value: readout(line, time) }))} />
    </div>
  );
}
