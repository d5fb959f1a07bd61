#!/usr/bin/env node
// The hook runs before each of an agent's tools, so it starts without the other commands and their parser.
if (process.argv.slice(2).join(' ') === 'guard hook') await (await import('../guard/hook.js')).runHook();
else await import('./program.js');
