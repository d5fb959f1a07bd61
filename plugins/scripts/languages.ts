// Says in which languages a text is read.
import type { Item, ScanRequest } from 'sallyport/plugin';
import { isTooLongForSnippet, mayBeSnippet } from '#formats';

const LANGUAGES = ['powershell', 'batch', 'vbscript', 'shell', 'javascript', 'python', 'php'];
/** A few commands look alike in all of these, so what the bytes propose for them says little. */
const UNCERTAIN_TYPES = new Set(['text', 'shell', 'batch', 'powershell']);

export const isScript = ({ type }: Item): boolean => type.family === 'script';

/** The type ids of the item's script readings; and every language, for a file of a few lines that could be in any. */
export function languagesOf(item: Item, { scanType }: ScanRequest): string[] {
  const { readings, role, origin, parent } = item;
  if (readings.length === 1 && role !== 'code' && !UNCERTAIN_TYPES.has(item.type.id))
    return isScript(item) ? [item.type.id] : [];
  // Spares a long plain text its decoding.
  if (role !== 'code' && !readings.some(isScript) && isTooLongForSnippet(item)) return [];
  const { text } = item;
  const same = readings.filter((reading) => reading.type.isText && reading.text === text);
  // What a script decodes and runs is in its own language, whichever of its readings that is.
  const inherited = role === 'code' && origin === 'decoded' ? (parent?.readings ?? []) : [];
  const proposed = [...new Set([...same, ...inherited].filter(isScript).map(({ type }) => type.id))];
  const isFile = role === 'member' || (role === 'submitted' && scanType === 'file');
  const isUncertain = same.some(({ type, proposedBy }) => proposedBy === 'bytes' && UNCERTAIN_TYPES.has(type.id));
  const saysWhatItIs = /^\s{0,64}(?:#!|<[a-z])/i.test(text);
  if (isFile && isUncertain && !saysWhatItIs && mayBeSnippet(text)) {
    return [...new Set([...proposed, ...LANGUAGES])];
  }
  // Code of no known language still gets the patterns that all languages share.
  return proposed.length === 0 && role === 'code' && !readings.some(isScript) ? ['text'] : proposed;
}
