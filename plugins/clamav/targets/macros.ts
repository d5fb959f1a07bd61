// The listing of a VBA project that clamscan matches beside each module's own source.
import type { OfficeDocument } from 'sallyport/formats';
import { lower, SPACE } from './ascii.js';
import { ByteSink } from './byte-sink.js';

const TAB = 0x09;
const QUOTE = 0x22;

/** Outside strings: lower case, single spaces, and continued lines joined. The result is UTF-8. */
function addSource(source: string, output: ByteSink): void {
  let isInString = false;
  let last = 0;
  for (let at = 0; at < source.length; at++) {
    const code = source.charCodeAt(at) === TAB ? SPACE : source.charCodeAt(at);
    if (code === QUOTE) isInString = !isInString;
    if (!isInString && code === SPACE && last === SPACE) continue;
    if (!isInString && source.startsWith('_\r\n', at)) {
      at += 2;
      continue;
    }
    if (code >= 0x80) output.add(0xc0 | (code >> 6));
    output.add(code >= 0x80 ? code & 0xbf : isInString ? code : lower(code));
    last = code;
  }
}

export function listMacros(modules: OfficeDocument['modules']): Buffer {
  const output = new ByteSink(modules.reduce((sum, { source }) => sum + source.length, 0));
  output.addText('REM VBA project extracted from Microsoft Office document\n\n');
  for (const { name, source } of modules) {
    output.addText('\n\n');
    for (const field of ['NAME', 'NAMEUNICODE', 'STREAMNAME', 'STREAMNAMEUNICODE'])
      output.addText(`REM MODULE${field}: ${Buffer.from(name).toString('latin1')}\n`);
    output.addText(`REM ${'#'.repeat(50)}\n`);
    addSource(source, output);
  }
  return output.bytes;
}
