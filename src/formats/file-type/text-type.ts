// Tells the text formats apart by how a text begins.
import { byMailHeaders, isMimePart } from './mail-headers.js';
import { byShebang, byStatements } from './script-tells.js';
import { FILE_TYPES, TYPES, type TypeId } from './types.js';

export interface TextTypes {
  /** What the first characters say outright: a shebang, mail headers, markup. */
  readonly stated: TypeId | undefined;
  /** Every type that the text may have, the likeliest first. */
  readonly ids: readonly TypeId[];
}

const BY_EXTENSION = new Map(
  FILE_TYPES.filter(({ isText }) => isText).flatMap(({ id, extensions }) =>
    extensions.map((extension) => [extension, id as TypeId] as const),
  ),
);

/** Other languages and settings, whose lines pass for those of a script. */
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

/** Browsers and PHP pass over whatever precedes their tags. A text with fenced code only quotes them. */
function byTags(start: string, stated: TypeId | undefined): TypeId[] {
  const opensWithTag = /^<[a-z!?%]/i.test(start);
  const hasTag = start.includes('<') && /<(?:script[\s>/]|\?php\s)/i.test(start);
  const counts = hasTag && stated !== 'eml' && stated !== 'mbox' && !/^ {0,3}```/m.test(start);
  const isPage = opensWithTag || (counts && /<script[\s>/]/i.test(start));
  const ids: TypeId[] = isPage && stated !== 'xml' && stated !== 'svg' ? ['html'] : [];
  return counts && /<\?php\s/i.test(start) ? [...ids, 'php'] : ids;
}

function guessedTypes(start: string): TypeId[] {
  if (JSON_START.test(start)) return ['json'];
  const languages = /<\?php\s/i.test(start.slice(0, 64)) ? ['php' as const] : byStatements(start);
  return languages.length > 0 ? languages : ['text'];
}

/** `mail` is what the headers say, when they reach beyond the head. */
export function textTypes(rawHead: string, mail?: TypeId): TextTypes {
  const head = rawHead.includes('\n') ? rawHead : rawHead.replaceAll('\r', '\n');
  const start = head.trimStart();
  const byHeaders = mail ?? byMailHeaders(head);
  // Word opens anything that begins so.
  const stated = (start.startsWith('{\\rt') ? 'rtf' : byShebang(head)) ?? byHeaders ?? byMarkup(start);
  const ids = stated ? [stated] : guessedTypes(start);
  const further = byTags(start, stated);
  if (byHeaders || isMimePart(head)) further.push(byHeaders ?? 'eml');
  return { stated, ids: further.length > 0 ? [...new Set([...ids, ...further])] : ids };
}

/** The one type that a result shows. It decides nothing about what runs, so the name may settle what the bytes leave open. */
export function reportedTextType({ stated, ids }: TextTypes, head: string, extension: string): TypeId {
  const likeliest = ids[0] as TypeId;
  const isMime = stated !== undefined && TYPES[stated].family === 'mail' && isMimePart(head);
  if (stated === 'rtf' || isMime || byShebang(head)) return likeliest;
  const named = BY_EXTENSION.get(extension);
  if (named && TYPES[named].family === 'script') return named;
  const start = head.trimStart();
  // Markdown and YAML often open with tags or with lines that look like mail headers.
  if (named === 'markdown' && !/^<(!doctype|html|script|\?php)/i.test(start)) return named;
  if (named === 'yaml' && !start.startsWith('<')) return named;
  if (named === 'html' && (stated === 'xml' || stated === undefined)) return named;
  if (stated || (likeliest === 'json' && named !== 'csv')) return likeliest;
  if (named === 'eml' || named === 'mbox') return named;
  if ((named === 'xml' || named === 'svg') && start.startsWith('<')) return named;
  if (OTHER_SOURCE.has(extension)) return 'text';
  return (named === 'csv' || named === 'json') && TYPES[likeliest].family !== 'script' ? named : likeliest;
}
