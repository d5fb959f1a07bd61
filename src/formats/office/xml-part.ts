// The parts of an OOXML or OpenDocument package may have any names, so a part is known by its root element. That
// also covers the forms of these formats that are one XML file.
import type { Content } from '../content.js';
import { readAttributes, walkXml } from '../markup/xml-tokens.js';
import { isSimpleFormula } from './excel-formula.js';
import { FieldStack, readDdeFormulas, readField } from './fields.js';
import { OfficeFacts, type OfficeLink } from './office-document.js';
import { readXmlText } from './xml-text.js';

type PartReader = (part: Content, facts: OfficeFacts) => void;

const HEAD_BYTES = 1024;
const STARTS_WITHOUT_TAG = /^\s*[!-;=-~]/;
const OFFICE_NAMESPACE = /schemas\.openxmlformats\.org|purl\.oclc\.org\/ooxml|microsoft[.-]com[/:]office|opendocument/;

const LINK_KINDS = new Map<string, OfficeLink['kind']>([
  ['attachedtemplate', 'template'],
  ['oleobject', 'object'],
  ['frame', 'frame'],
  ['subdocument', 'frame'],
]);

/** Calls `visit` at the end of each element of the given names, with its attributes and the text inside it. */
function forEachElement(
  xml: string,
  names: string[],
  visit: (name: string, attributes: Map<string, string>, text: string) => void,
): void {
  let current: { name: string; attributes: string; text: string } | undefined;
  const finish = (): void => {
    if (current) visit(current.name, readAttributes(current.attributes), current.text);
    current = undefined;
  };
  walkXml(xml, {
    open(name, attributes): void {
      if (!names.includes(name)) return;
      finish();
      current = { name, attributes, text: '' };
    },
    close: (name) => name === current?.name && finish(),
    text(text): void {
      if (current) current.text += text;
    },
  });
  finish();
}

const readRelationships: PartReader = ({ text }, facts) => {
  forEachElement(text, ['Relationship'], (_, attributes) => {
    const type = (attributes.get('type') ?? '').toLowerCase().split('/').at(-1) as string;
    const target = attributes.get('target') ?? '';
    const isExternal = attributes.get('targetmode')?.toLowerCase() === 'external';
    if (isExternal) facts.links.push({ kind: LINK_KINDS.get(type) ?? 'hyperlink', target });
    if (/^xl(?:intl)?macrosheet$/.test(type)) facts.links.push({ kind: 'macro-sheet', target });
  });
};

const readWordFields: PartReader = ({ text }, facts) => {
  if (!text.includes('instrText') && !text.includes('fldSimple')) return;
  const fields = new FieldStack(facts);
  // An instruction outside any field is read as one too.
  fields.begin();
  forEachElement(text, ['fldChar', 'instrText', 'fldSimple'], (name, attributes, instruction) => {
    const mark = attributes.get('fldchartype');
    if (name === 'instrText') fields.add(instruction);
    else if (name === 'fldSimple') {
      readField(attributes.get('instr') ?? '', facts);
      fields.add(attributes.get('instr') ?? '');
    } else if (mark === 'begin') fields.begin();
    else if (mark === 'end') fields.end();
  });
  fields.finish();
};

const readWorksheet: PartReader = (part, facts) => {
  if (part.bytes.includes('|')) forEachElement(part.text, ['f'], (_, __, formula) => readDdeFormulas(formula, facts));
};

const readMacroSheet: PartReader = ({ text }, facts) => {
  const formulas: string[] = [];
  forEachElement(text, ['f', 't'], (name, _, content) => {
    facts.formulas.push(content);
    if (name === 'f') formulas.push(content);
  });
  facts.traits.add(formulas.length > 0 && formulas.every(isSimpleFormula) ? 'simple-macro-sheet' : 'macro-sheet');
};

const readWorkbook: PartReader = ({ text }, facts) => {
  const hidesSheet = text.includes('veryHidden');
  forEachElement(text, ['definedName'], (_, attributes, formula) => {
    if (!/^(?:_xlnm\.)?auto_(?:open|close)/i.test(attributes.get('name') ?? '')) return;
    facts.traits.add(hidesSheet || /[[(|\\/]/.test(formula) ? 'indirect-auto-open-name' : 'auto-open-name');
  });
};

const readExternalLink: PartReader = ({ text }, facts) => {
  forEachElement(text, ['ddeLink'], (_, attributes) => {
    facts.addDdeLink(attributes.get('ddeservice') ?? '', attributes.get('ddetopic') ?? '');
  });
};

const readSlideActions: PartReader = ({ bytes }, facts) => {
  if (bytes.includes('ppaction://program')) facts.links.push({ kind: 'program', target: '' });
};

const readManifest: PartReader = ({ bytes }, facts) => {
  if (bytes.includes('encryption-data')) facts.traits.add('encrypted');
};

const readBasicModule: PartReader = ({ text }, facts) => {
  forEachElement(text, ['module'], (_, attributes, source) => {
    facts.modules.push({ name: attributes.get('name') ?? 'Module', source });
  });
};

const readInlineFiles: PartReader = ({ text }, facts) => {
  if (!/binData|binaryData|binary-data|docOleData/.test(text)) return;
  forEachElement(text, ['binData', 'binaryData', 'binary-data'], (_, __, encoded) => {
    facts.embed(`inline-${facts.embedded.length + 1}`, Buffer.from(encoded, 'base64'));
  });
};

const addText: PartReader = (part, facts) => facts.textSources.push(() => readXmlText(part.text));

const READER_ROWS: readonly (readonly [roots: string, readers: PartReader[]])[] = [
  ['Relationships', [readRelationships]],
  ['document', [readWordFields, readInlineFiles, addText]],
  ['hdr ftr footnotes endnotes comments glossaryDocument', [readWordFields, addText]],
  ['wordDocument package', [readRelationships, readWordFields, readInlineFiles, addText]],
  ['worksheet', [readWorksheet, addText]],
  ['macrosheet', [readMacroSheet]],
  ['workbook', [readWorkbook]],
  ['externalLink', [readExternalLink]],
  ['sld sldLayout sldMaster', [readSlideActions, addText]],
  ['sst notes cmLst wsDr chartSpace dataModel ThreadedComments coreProperties Workbook', [addText]],
  ['document-content document-styles document-meta', [addText]],
  ['manifest', [readManifest]],
  ['module', [readBasicModule]],
];
const READERS = new Map(READER_ROWS.flatMap(([roots, readers]) => roots.split(' ').map((root) => [root, readers])));

function rootOf(xml: string): { name: string; isOffice: boolean } | undefined {
  const prolog = /\s*(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>)/sy;
  let start = 0;
  while (prolog.test(xml)) start = prolog.lastIndex;
  const head = xml.slice(start).trimStart().slice(0, HEAD_BYTES);
  const name = /^<(?:[\w.-]+:)?([\w-]+)[\s>/]/.exec(head)?.[1];
  return name
    ? { name, isOffice: OFFICE_NAMESPACE.test(head) || head.includes('openoffice.org/2000/script') }
    : undefined;
}

/** Undefined for XML that is no part of an Office document, or a part with nothing to examine, such as a theme. */
export function readXmlPart(part: Content): OfficeFacts | undefined {
  const head = part.bytes.toString('utf8', 0, HEAD_BYTES);
  if (part.charset === 'utf-8' && STARTS_WITHOUT_TAG.test(head)) return undefined;
  const root = rootOf(head) ?? rootOf(part.text);
  const readers = READERS.get(root?.name ?? '');
  // Other formats use these plain names too. A prefix or a padded tag must not hide the namespace, so all of it is searched.
  const isCommonName = /^(?:document|package|manifest|module|comments|notes)$/.test(root?.name ?? '');
  if (!readers || (isCommonName && !root?.isOffice && !/<w:|schemas\.openxmlformats/.test(part.text))) return undefined;
  const facts = new OfficeFacts();
  for (const read of readers) read(part, facts);
  return facts;
}
