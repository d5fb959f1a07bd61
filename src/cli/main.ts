#!/usr/bin/env node
// The hook runs before each of an agent's tools, so it starts without the other commands and their parser. The build
// joins this file and the hook as CommonJS, which rules out a top-level await.
const isHook = process.argv.slice(2).join(' ') === 'guard hook';
const finished = isHook ? import('../guard/hook.js').then(({ runHook }) => runHook()) : import('./program.js');

// A command that is left waiting for nothing has not succeeded.
const fail = (): never => process.exit(2);
process.once('beforeExit', fail);
void finished.then(() => process.off('beforeExit', fail));
