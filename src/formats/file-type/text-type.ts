// Chooses among the text formats. This is the only place where a name counts.
import { byMailHeaders } from './mail-headers.js';
import { byShebang, byStatements } from './script-tells.js';
import { FILE_TYPES, TYPES, type TypeId } from './types.js';

const BY_EXTENSION = new Map(
  FILE_TYPES.filter(({ isText }) => isText).flatMap(({ id, extensions }) =>
    extensions.map((extension) => [extension, id as TypeId] as const),
  ),
);

/** Other languages and settings, whose lines would pass for those of a script. */
const OTHER_SOURCE = new Set(
  `c h cc cpp hpp cxx cs java kt scala swift go rs ts tsx jsx mts cts vue css scss less lua r sql tcl el vim tex rst
   adoc pod po ini cfg conf toml properties mk am in m4 cmake gradle groovy diff patch pyi pyx pc ac proto yar yara`.split(
    /\s+/,
  ),
);

const HTML_START =
  /^<(!doctype\s+html|(html|head|body|script|iframe|meta|title|style|link|div|span|table|form|object|embed|img|h[1-6]|p|a|br|ul|center|hta:application)[\s>/])/i;
const JSON_START =
  /^(\{\s*("|\}\s*$)|\[\s*(["{]|\[\s*["{[\]\d-]|\]\s*$|(-?[\d.]+(e[-+]?\d+)?|true|false|null)\s*(,|\]\s*$)))/;

export const scriptByExtension = (extension: string): TypeId | undefined => {
  const id = BY_EXTENSION.get(extension);
  return id && TYPES[id].family === 'script' ? id : undefined;
};

/** Skips comments, the XML declaration and other processing instructions. */
function fromFirstElement(head: string): string {
  let rest = head;
  while (rest.startsWith('<!--') || rest.startsWith('<?')) {
    const close = rest[1] === '!' ? '-->' : '?>';
    const end = rest.indexOf(close);
    if (end < 0) break;
    rest = rest.slice(end + close.length).trimStart();
  }
  return rest;
}

function byMarkup(start: string): TypeId | undefined {
  if (!start.startsWith('<')) return undefined;
  if (/^<\?(php\b|=)/i.test(start)) return 'php';
  if (start.startsWith('<%')) return /\bjava\b|\bimport=|request\.getParameter/.test(start) ? 'jsp' : 'asp';
  const element = fromFirstElement(start);
  if (/^<(!doctype\s+svg|(\w+:)?svg[\s>])/i.test(element)) return 'svg';
  if (start.startsWith('<?xml')) return /^<(!doctype\s+)?html[\s>]/i.test(element) ? 'html' : 'xml';
  if (HTML_START.test(element)) return start.includes('<?php') ? 'php' : 'html';
  return undefined;
}

/** The type that the first characters declare, whatever the name. */
export function declaredType(head: string): TypeId | undefined {
  return byShebang(head) ?? byMailHeaders(head) ?? byMarkup(head.trimStart());
}

export function textType(rawHead: string, extension: string): TypeId {
  const head = rawHead.includes('\n') ? rawHead : rawHead.replaceAll('\r', '\n');
  const start = head.trimStart();
  // Word opens anything that begins so.
  if (start.startsWith('{\\rt')) return 'rtf';
  const script = byShebang(head) ?? scriptByExtension(extension);
  if (script) return script;

  const named = BY_EXTENSION.get(extension);
  // Markdown and YAML often open with tags or with lines that look like mail headers.
  if (named === 'markdown' && !/^<(!doctype|html|script|\?php)/i.test(start)) return named;
  if (named === 'yaml' && !start.startsWith('<')) return named;
  const declared = byMailHeaders(head) ?? byMarkup(start);
  if (named === 'html' && (declared === 'xml' || declared === undefined)) return named;
  if (declared) return declared;
  if (JSON_START.test(start) && named !== 'csv') return 'json';
  if (named === 'eml' || named === 'mbox') return named;
  if ((named === 'xml' || named === 'svg') && start.startsWith('<')) return named;
  if (OTHER_SOURCE.has(extension)) return 'text';
  if (/<\?php\s/i.test(start.slice(0, 64))) return 'php';
  return byStatements(start) ?? (named === 'csv' || named === 'json' ? named : 'text');
}
