import { runSuites } from './suites.js';

await runSuites({
  // One line a suite: name: () => import('./name.js'),
  payloads: () => import('./payloads.js'),
});
