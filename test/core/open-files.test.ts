import { openSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readAndClose } from '../../src/engines/pool/open-files.js';
import { temporaryFolder } from '../support/temporary.js';

test.each([0, 4, 9, 10, 11, 5000])('a file of 10 bytes that was listed with %i is read whole', (size) => {
  const path = join(temporaryFolder({ file: '0123456789' }), 'file');
  expect(readAndClose(openSync(path, 'r'), size).toString()).toBe('0123456789');
});
