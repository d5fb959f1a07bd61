import type { ReactNode } from 'react';
import type { Tone } from './badge';
import { formatCompact, formatCount, formatDay, formatTime } from './format';

export interface Series {
  readonly name: string;
  readonly tone: Tone;
  readonly values: readonly number[];
}

const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

/** A round number at or above `highest`, whose half is whole too. */
function axisTop(highest: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(1, highest)));
  const steps = magnitude === 1 ? [2, 4, 6, 8, 10] : [1.2, 1.6, 2, 3, 4, 6, 8, 10];
  return (steps.find((step) => step * magnitude >= highest) as number) * magnitude;
}

interface FrameProps {
  readonly summary: string;
  readonly yLabels: readonly string[];
  readonly xLabels: readonly string[];
  readonly legend: readonly { name: string; tone: Tone; value: string }[];
  readonly children: ReactNode;
}

export function Legend({ entries }: { entries: FrameProps['legend'] }): ReactNode {
  return (
    <ul className="legend">
      {entries.map(({ name, tone, value }) => (
        <li key={name} className={tone}>
          {name} <strong>{value}</strong>
        </li>
      ))}
    </ul>
  );
}

function Frame({ summary, yLabels, xLabels, legend, children }: FrameProps): ReactNode {
  const spans = (labels: readonly string[]): ReactNode =>
    [...new Set(labels)].map((label) => <span key={label}>{label}</span>);
  return (
    <div className="stack tight">
      <div className="chart" role="img" aria-label={summary}>
        <div className="y-axis">{spans(yLabels)}</div>
        <div className="plot">{children}</div>
        <div className="x-axis">{spans(xLabels)}</div>
      </div>
      <Legend entries={legend} />
    </div>
  );
}

/** A stacked bar for each day. */
export function DailyChart({
  label,
  days,
  series,
}: {
  label: string;
  days: readonly string[];
  series: readonly Series[];
}): ReactNode {
  const used = series.filter(({ values }) => sum(values) > 0);
  const top = axisTop(Math.max(0, ...days.map((_day, index) => sum(used.map(({ values }) => values[index] ?? 0)))));
  const marked = [days[0], days[days.length >> 1], days.at(-1)].filter((day) => day !== undefined);
  const legend = (used.length > 0 ? used : series.slice(0, 1)).map((one) => ({
    ...one,
    value: formatCount(sum(one.values)),
  }));
  return (
    <Frame
      summary={`${label}, by day`}
      yLabels={[top, top / 2, 0].map(formatCompact)}
      xLabels={marked.map(formatDay)}
      legend={legend}
    >
      {days.map((day, index) => {
        const parts = used.map((one) => ({ ...one, count: one.values[index] ?? 0 })).filter(({ count }) => count > 0);
        const tooltip = [formatDay(day), ...parts.map(({ name, count }) => `${name}: ${formatCount(count)}`)].join(
          '\n',
        );
        return (
          <div key={day} className="bar" title={tooltip}>
            {parts.map(({ name, tone, count }) => (
              <span key={name} className={tone} style={{ height: `${(100 * count) / top}%` }} />
            ))}
          </div>
        );
      })}
    </Frame>
  );
}

export interface Reading {
  readonly time: string;
  readonly percent: number;
}

/** Readings, oldest first, each at its own time. */
export function PercentChart({
  label,
  tone,
  readings,
}: {
  label: string;
  tone: Tone;
  readings: readonly Reading[];
}): ReactNode {
  const [first, last] = [readings[0], readings.at(-1)];
  if (!first || !last) return null;
  const span = Date.parse(last.time) - Date.parse(first.time);
  const points =
    span > 0
      ? readings.map(
          ({ time, percent }) => `${(100 * (Date.parse(time) - Date.parse(first.time))) / span},${100 - percent}`,
        )
      : [`0,${100 - last.percent}`, `100,${100 - last.percent}`];
  const legend = [{ name: label, tone, value: `${Math.round(last.percent)}%` }];
  return (
    <Frame
      summary={`${label}, over time`}
      yLabels={['100%', '50%', '0']}
      xLabels={[first.time, last.time].map(formatTime)}
      legend={legend}
    >
      <svg className={tone} viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
        <polygon points={`0,100 ${points.join(' ')} 100,100`} />
        <polyline points={points.join(' ')} />
      </svg>
    </Frame>
  );
}
