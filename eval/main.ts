import { runSuites } from '../bench/suites.js';

await runSuites({
  // One line a suite: name: () => import('./name.js'),
  payloads: () => import('./payloads.js'),
  files: () => import('./files.js'),
  'prompt-injection': () => import('./prompt-injection.js'),
  'tool-calls': () => import('./tool-calls.js'),
});
