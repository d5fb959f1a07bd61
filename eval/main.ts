import { runSuites } from '../bench/suites.js';

await runSuites({
  // One line a suite: name: () => import('./name.js'),
  files: () => import('./files.js'),
  'tool-calls': () => import('./tool-calls.js'),
});
