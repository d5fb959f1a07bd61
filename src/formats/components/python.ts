import { entriesOf, field, matchPairs, type Pair } from './component.js';

const PIN = String.raw`([A-Za-z\d][\w.-]{0,200}) {0,9}(?:\[[^\]\n]{0,200}\])? {0,9}\(?===? {0,9}(\d[\w.!+*-]{0,99})`;
const REQUIREMENT = new RegExp(String.raw`^[ \t]{0,99}${PIN}`, 'gm');
const QUOTED_REQUIREMENT = new RegExp(`["']${PIN}`, 'g');

export function readRequirements(text: string): Pair[] {
  return matchPairs(text.replaceAll('\t', ' '), REQUIREMENT);
}

/** Pins in PEP 508 strings, and in Poetry's tables, where a bare version is exact. */
export function readPyproject(text: string): Pair[] {
  const uncommented = text.replace(/#.*/g, '');
  const poetryPins = uncommented
    .split(/^\[/m)
    .filter((table) => /^tool\.poetry\.[\w.-]{0,99}dependencies\]|^(dev-)?packages\]/.test(table))
    .flatMap((table) => matchPairs(table, /^([\w.-]+) *= *(?:\{ *version *= *)?["'](?:==)?(\d[\w.!+-]*)["']/gm));
  return [...matchPairs(uncommented, QUOTED_REQUIREMENT), ...poetryPins.filter(([name]) => name !== 'python')];
}

export function readPipfileLock(text: string): Pair[] {
  return entriesOf(JSON.parse(text))
    .flatMap(([, section]) => entriesOf(section))
    .map(([name, entry]) => {
      const pin = field(entry, 'version');
      return [name, typeof pin === 'string' && pin.replace(/^=+/, '')];
    });
}

/** A wheel's METADATA or a source distribution's PKG-INFO. */
export function readCoreMetadata(text: string): Pair[] {
  const [headers = ''] = text.split('\n\n', 1);
  return [[/^Name: *(\S+)/im.exec(headers)?.[1], /^Version: *(\S+)/im.exec(headers)?.[1]]];
}
