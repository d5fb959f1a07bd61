import { gzipSync } from 'node:zlib';

export default () => ({ name: 'notes.txt.gz', content: gzipSync('Hello') });
