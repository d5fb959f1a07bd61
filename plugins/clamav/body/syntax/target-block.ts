// The second field of a logical signature says which files it is for: `Engine:81-255,Target:1,FileSize:100-2000`.
import { isForThisLevel, OTHER_LEVEL } from '../../levels.js';
import { isProgramTarget } from './offset.js';
import { skip } from './skip.js';

export const TARGET_COUNT = 15;
const UNUSED_TARGET = 8;
const CLAM_TYPE = /^CL_TYPE_\w+$/;

export type Range = readonly [min: number, max: number];

export interface Conditions {
  readonly fileSize?: Range;
  readonly entryPoint?: Range;
  readonly sections?: Range;
  readonly container?: string;
  /** Innermost first. */
  readonly intermediates?: readonly string[];
  /** A signature with this finds nothing itself: it has the file matched again, as this type. */
  readonly handlerType?: string;
}

export function parseTarget(text: string): number {
  const target = /^\d+$/.test(text) ? Number(text) : skip();
  return target < TARGET_COUNT && target !== UNUSED_TARGET ? target : skip('for an unknown target type');
}

function parseRange(text: string): Range {
  const [, min, max] = /^(\d+)-(\d+)$/.exec(text) ?? skip();
  return [Number(min), Number(max)];
}

const parseType = (text: string): string => (CLAM_TYPE.test(text) ? text : skip());

export function parseTargetBlock(text: string): { target: number; conditions: Conditions } {
  let target: number | undefined;
  const conditions: { -readonly [Name in keyof Conditions]: Conditions[Name] } = {};
  for (const attribute of text.split(',')) {
    const [name, value = '', extra] = attribute.split(':');
    if (extra !== undefined) skip();
    if (name === 'Engine') {
      if (!isForThisLevel(...parseRange(value).map(String))) skip(OTHER_LEVEL);
    } else if (name === 'Target') target = parseTarget(value);
    else if (name === 'FileSize') conditions.fileSize = parseRange(value);
    else if (name === 'EntryPoint') conditions.entryPoint = parseRange(value);
    else if (name === 'NumberOfSections') conditions.sections = parseRange(value);
    else if (name === 'Container') conditions.container = parseType(value);
    else if (name === 'Intermediates') conditions.intermediates = value.split('>').map(parseType).reverse();
    else if (name === 'HandlerType') conditions.handlerType = parseType(value);
    else skip(name === 'IconGroup1' || name === 'IconGroup2' ? 'icon' : undefined);
  }
  if (target === undefined || ((conditions.entryPoint || conditions.sections) && !isProgramTarget(target))) skip();
  return { target, conditions };
}
