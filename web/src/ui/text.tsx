// Ways to show values, most of which come from untrusted content.
import type { ReactNode } from 'react';
import { prettyJson } from '../api/json';
import { formatAge, formatTime } from './format';

/** Controls, zero-width spaces and direction overrides. The joiners stay, since scripts and emoji need them. */
const INVISIBLE = /(?![\t\n\r])[\p{Cc}\u200b\u202a-\u202e\u2060\u2066-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;

/** Spells out what would hide or reorder text: an override makes a name that ends in .exe seem to end in .pdf. */
export const visible = (text: string): string =>
  text.replace(INVISIBLE, (mark) => `‹U+${mark.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}›`);

const LONG_WORD = /\S{24}/;
const SHORT_TEXT_CHARS = 16;

/** Only a long word may break anywhere, or a table would squeeze ordinary columns to a letter's width. */
function wrappingOf(text: string): string | undefined {
  if (text.length <= SHORT_TEXT_CHARS) return 'nowrap';
  return LONG_WORD.test(text) ? 'breakable' : undefined;
}

export function Untrusted({ text }: { text: string }): ReactNode {
  return <bdi className={wrappingOf(text)}>{visible(text)}</bdi>;
}

export const NONE = <span className="muted">–</span>;

export function Time({ value }: { value: string | null | undefined }): ReactNode {
  if (!value) return NONE;
  return (
    <time dateTime={value} title={formatTime(value)}>
      {formatAge(value)}
    </time>
  );
}

export function CodeBlock({ text }: { text: string }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <pre className="code-block" tabIndex={0}>
      {visible(text)}
    </pre>
  );
}

export function Json({ value }: { value: unknown }): ReactNode {
  return <CodeBlock text={prettyJson(value)} />;
}

const MAX_PREVIEW_CHARS = 70;

/** One line for a table's cell, which opens when there is more. */
export function JsonPreview({ value }: { value: unknown }): ReactNode {
  const text = JSON.stringify(value);
  if (text === undefined || text === '{}') return NONE;
  if (text.length <= MAX_PREVIEW_CHARS) return <code className="preview">{visible(text)}</code>;
  return (
    <details className="preview">
      <summary>
        <code>{visible(text.slice(0, MAX_PREVIEW_CHARS))}…</code>
      </summary>
      <Json value={value} />
    </details>
  );
}
