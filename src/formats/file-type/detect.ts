import { detectEncoding } from '../encoding.js';
import type { FileType } from './file-type.js';

const TEXT: FileType = { id: 'text', mime: 'text/plain', family: 'text', extensions: ['txt'], isText: true };
const BINARY: FileType = {
  id: 'binary',
  mime: 'application/octet-stream',
  family: 'data',
  extensions: [],
  isText: false,
};

/** Tells a file's type from its bytes. The name only decides among text formats. */
export function detectType(bytes: Buffer, _name = ''): FileType {
  return detectEncoding(bytes) === undefined ? BINARY : TEXT;
}
