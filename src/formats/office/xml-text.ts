import { readAttributes, walkXml } from '../markup/xml-tokens.js';

/** Elements that end a line, or stand for a gap, in Word, Excel, PowerPoint and OpenDocument. */
const LINE_ENDS = new Set(
  'p h br cr si is text title subject description keywords creator lpwstr oddHeader oddFooter Data'.split(' '),
);
const GAPS = new Set(['tab', 's', 'line-break', 'instrText']);
/** Elements that hold numbers, formulas or encoded bytes. */
const NOT_PROSE = new Set(
  `v f posOffset pctWidth pctHeight align binData binaryData binary-data tableStyleId attrName formatCode col colOff
   row rowOff created modified revision lastPrinted language generator config-item creation-date date editing-cycles
   editing-duration`.split(/\s+/),
);
const PROSE_ATTRIBUTES = ['descr', 'title', 'tooltip', 'prompt', 'alt'];
const HAS_PROSE_ATTRIBUTE = new RegExp(`\\b(?:${PROSE_ATTRIBUTES.join('|')})=`);

/** The text of an XML part. Formatting is ignored, so hidden, deleted and white text read like any other. */
export function readXmlText(xml: string): string {
  let text = '';
  let line = '';
  const captions = new Set<string>();
  let inProse = true;
  let inTextCell = false;
  const endLine = (): void => {
    if (line.trim() !== '') text += `${line.trim()}\n`;
    line = '';
  };
  walkXml(xml, {
    open(name, attributes): void {
      if (name === 'c') inTextCell = /\bt=["']str["']/.test(attributes);
      inProse = !NOT_PROSE.has(name) || (name === 'v' && inTextCell);
      if (GAPS.has(name)) line += ' ';
      if (!HAS_PROSE_ATTRIBUTE.test(attributes)) return;
      const values = readAttributes(attributes);
      for (const key of PROSE_ATTRIBUTES) captions.add(values.get(key) ?? '');
    },
    close(name): void {
      inProse = true;
      if (LINE_ENDS.has(name) || name === 'c') endLine();
    },
    text(piece): void {
      // A line break with only blanks around it is the layout of the XML itself.
      if (inProse && !(piece.includes('\n') && piece.trim() === '')) line += piece;
    },
  });
  endLine();
  return text + [...captions].filter(Boolean).join('\n');
}
