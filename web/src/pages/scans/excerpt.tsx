import type { ReactNode } from 'react';
import type { ResultFinding } from '../../api/types';
import { visible } from '../../ui/text';

/** How the server cuts an excerpt: see src/engines/excerpt.ts. */
const MAX_EXCERPT_CHARS = 200;
const CONTEXT_CHARS = 30;

/** Where the match lies in its excerpt. All of it, when masking or decoding has moved the offsets. */
function matchIn(excerpt: string, { start, end }: ResultFinding): [number, number] {
  if (start === undefined || end === undefined || excerpt.includes('[redacted]')) return [0, excerpt.length];
  const length = end - start;
  const margin = Math.min(CONTEXT_CHARS, Math.max(0, MAX_EXCERPT_CHARS - length) >> 1);
  const before = Math.min(start, margin);
  const after = excerpt.length - before - length;
  return after >= 0 && after <= margin ? [before, before + length] : [0, excerpt.length];
}

export function Excerpt({ finding }: { finding: ResultFinding }): ReactNode {
  const { excerpt } = finding;
  if (!excerpt) return null;
  const [from, to] = matchIn(excerpt, finding);
  return (
    <pre className="code-block">
      {visible(excerpt.slice(0, from))}
      <mark>{visible(excerpt.slice(from, to))}</mark>
      {visible(excerpt.slice(to))}
    </pre>
  );
}
