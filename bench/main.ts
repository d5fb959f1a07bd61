import { runSuites } from '../eval/suites.js';

await runSuites({
  // One line a suite: name: () => import('./name.js'),
  scan: () => import('./scan.js'),
  'scan-command': () => import('./scan-command.js'),
  'scan-yara': () => import('./scan-yara.js'),
  'scan-sizes': () => import('./scan-sizes.js'),
  'scan-latency': () => import('./scan-latency.js'),
  footprint: () => import('./footprint.js'),
  fairness: () => import('./fairness.js'),
  cluster: () => import('./cluster.js'),
  clamav: () => import('./clamav.js'),
  icap: () => import('./icap.js'),
  payloads: () => import('./payloads.js'),
  hook: () => import('./hook.js'),
  messaging: () => import('./messaging.js'),
  mqtt: () => import('./mqtt.js'),
  workflows: () => import('./workflows.js'),
});
