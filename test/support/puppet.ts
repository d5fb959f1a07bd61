// An engine, installed as a stranger's would be, that does what the scanned text tells it to.
import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from './client.js';
import { grantedFolders, temporaryFolder } from './temporary.js';

export const PUPPET_SOURCE = `
import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { defineEngine } from 'sallyport/plugin';

const orders = {
  throw(_argument, _context, item) { throw new Error('cannot parse ' + item.text); },
  loop() { for (;;); },
  loopLater() { setTimeout(() => { for (;;); }, 50); },
  hang: () => new Promise(() => {}),
  abort() { process.kill(process.pid, 'SIGABRT'); for (;;); },
  exit() { process.exit(3); },
  heap() { const kept = []; for (;;) kept.push(new Array(100_000).fill(kept.length)); },
  buffers() { const kept = []; for (;;) kept.push(Buffer.alloc(16_000_000, 1)); },
  stray() { setTimeout(() => { throw new Error('late'); }); return new Promise(() => {}); },
  env: (_argument, context) => context.note(Object.keys(process.env).filter((name) => name.startsWith('SALLYPORT')).length + ' variables'),
  option: (_argument, context) => context.note('level ' + context.options.level),
  incomplete: (_argument, context) => context.incomplete('it is encrypted', 'inner.bin'),
  find: (argument, context) => context.report({ rule: 'ordered', description: 'As ordered', ...JSON.parse(argument) }),
  async wait(latch) {
    appendFileSync(latch + '.entered', '.');
    while (!existsSync(latch)) await sleep(10);
  },
};

export default defineEngine({
  contract: 1,
  name: 'puppet',
  version: '1',
  description: 'Obeys its input.',
  options: {
    level: { default: 1, max: 9, description: 'Shown in a note.', perProfile: true },
    target: { default: 'here', description: 'For the operator alone.' },
  },
  scan(item, context) {
    const [, order, argument] = /^!(\\w+) ?(.*)/.exec(item.bytes.toString('utf8', 0, 1000)) ?? [];
    return orders[order]?.(argument, context, item);
  },
});
`;

export const puppetDataDir = (files: Record<string, string> = {}) =>
  temporaryFolder({ 'plugins/puppet.mjs': PUPPET_SOURCE, ...files });

/** Text on which the puppet reports this finding. */
export const finding = (category: string, severity: string, basis = 'heuristic') =>
  `!find ${JSON.stringify({ category, severity, basis })}`;

const LATCHES = temporaryFolder();
grantedFolders.push(LATCHES);

/** Holds the scan of `text` on its thread until `open`. */
export function latch() {
  const path = join(LATCHES, randomUUID());
  const entries = () => (existsSync(`${path}.entered`) ? readFileSync(`${path}.entered`).length : 0);
  return {
    text: `!wait ${path}\n`,
    entries,
    entered: (times = 1) => eventually(() => entries() >= times),
    open: () => writeFileSync(path, ''),
  };
}
