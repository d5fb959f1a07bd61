import type { ReactNode } from 'react';
import { humanise } from './format';
import { NONE, visible } from './text';

export type Tone = 'good' | 'info' | 'warn' | 'risk' | 'bad' | 'odd' | 'neutral';

/** Every verdict, severity and status of the API, so that one word has one colour everywhere. */
const WORDS: Record<Exclude<Tone, 'neutral'>, readonly string[]> = {
  good: [
    'cleared',
    'clean',
    'allow',
    'ready',
    'online',
    'delivered',
    'answered',
    'passed',
    'succeeded',
    'full',
    'created',
    'available',
  ],
  info: ['informational', 'info', 'low', 'running', 'sending', 'downloading', 'pending'],
  warn: ['suspicious', 'review', 'medium', 'warning', 'partial', 'minimal', 'expired', 'dropped', 'interrupted'],
  risk: ['risky', 'high'],
  bad: ['raised', 'malicious', 'block', 'critical', 'failed', 'held'],
  odd: ['rejected'],
};

export function toneOf(word: string): Tone {
  const match = Object.entries(WORDS).find(([, words]) => words.includes(word.toLowerCase()));
  return (match?.[0] as Tone | undefined) ?? 'neutral';
}

export function Badge({ tone = 'neutral', children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return <span className={`badge ${tone}`}>{children}</span>;
}

export function Status({ value }: { value: string }): ReactNode {
  return <span className={`badge status ${toneOf(value)}`}>{humanise(value)}</span>;
}

export function Tags({ values, max = 6 }: { values: readonly string[]; max?: number }): ReactNode {
  const distinct = [...new Set(values)];
  if (distinct.length === 0) return NONE;
  return (
    <span className="tags">
      {distinct.slice(0, max).map((value) => (
        <Badge key={value}>{visible(value)}</Badge>
      ))}
      {distinct.length > max && <span className="muted">and {distinct.length - max} more</span>}
    </span>
  );
}
