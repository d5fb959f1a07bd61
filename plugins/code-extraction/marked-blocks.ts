import type { TextRange } from 'sallyport/formats';
import { extensionFor } from './languages.js';

export interface Block extends TextRange {
  readonly form: 'fenced' | 'tag' | 'inline' | 'unmarked' | 'whole';
  readonly extension: string;
}

const OPENING =
  /`{3,16}|~{3,16}|<script(?:\s[^<>]{0,1000})?>|<pre(?:\s[^<>]{0,1000})?>|<\?php\b|`([^`\n]{1,2000})`(?!`)/gi;
const FENCE_INFO = /[ \t]{0,8}\{?\.?([\w+#-]{0,24})[^\n`]{0,80}\n/y;
const CLOSINGS = { script: /<\/script/gi, pre: /<\/pre/gi, php: /\?>/g };
/** Backticks also mark names and paths. Code has a call, an operator or arguments. */
const INLINE_CODE = /\w\(|[=;|&<>$]|^[\w./-]+ \S/;

/** A block that is never closed runs to the end of the text. */
function closeTag(text: string, closing: RegExp, from: number): number {
  closing.lastIndex = from;
  return closing.exec(text)?.index ?? text.length;
}

function tagBlock(text: string, marker: string, from: number): Block {
  const tag = marker.toLowerCase();
  if (tag.startsWith('<?')) {
    return { start: from - marker.length, end: closeTag(text, CLOSINGS.php, from), form: 'tag', extension: 'php' };
  }
  if (tag.startsWith('<pre'))
    return { start: from, end: closeTag(text, CLOSINGS.pre, from), form: 'tag', extension: 'txt' };
  const extension = extensionFor(/vbscript|json/.exec(tag)?.[0] ?? 'js');
  return { start: from, end: closeTag(text, CLOSINGS.script, from), form: 'tag', extension };
}

function fencedBlock(text: string, fence: string, from: number): Block | undefined {
  FENCE_INFO.lastIndex = from;
  const info = FENCE_INFO.exec(text);
  const close = text.indexOf(fence, from);
  // Tildes also underline headings, so they need a language or a closing fence.
  if (fence.startsWith('~') && (!info || (close < 0 && !info[1]) || fence.length > 4)) return undefined;
  const start = info && (close < 0 || close >= FENCE_INFO.lastIndex) ? FENCE_INFO.lastIndex : from;
  return { start, end: close < 0 ? text.length : close, form: 'fenced', extension: extensionFor(info?.[1] ?? '') };
}

/** The code that Markdown or HTML marks as such, in order. */
export function findMarkedBlocks(text: string): Block[] {
  const blocks: Block[] = [];
  for (let at = 0; at < text.length; ) {
    OPENING.lastIndex = at;
    const opening = OPENING.exec(text);
    if (!opening) break;
    const { 0: marker, 1: inline } = opening;
    at = OPENING.lastIndex;
    if (inline !== undefined) {
      if (INLINE_CODE.test(inline))
        blocks.push({ start: opening.index + 1, end: at - 1, form: 'inline', extension: 'txt' });
      continue;
    }
    const block = marker.startsWith('<') ? tagBlock(text, marker, at) : fencedBlock(text, marker, at);
    if (!block) continue;
    at = block.form === 'fenced' ? block.end + marker.length : block.end;
    if (/\S/.test(text.slice(block.start, block.end))) blocks.push(block);
  }
  return blocks;
}
