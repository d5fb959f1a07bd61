import { runSuites } from './suites.js';

await runSuites({
  // One line a suite: name: () => import('./name.js'),
  scan: () => import('./scan.js'),
  payloads: () => import('./payloads.js'),
  messaging: () => import('./messaging.js'),
  workflows: () => import('./workflows.js'),
});
