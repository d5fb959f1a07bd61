import { runSuites } from './suites.js';

await runSuites({
  // One line a suite: name: () => import('./name.js'),
  payloads: () => import('./payloads.js'),
  pii: () => import('./pii.js'),
  files: () => import('./files.js'),
  'prompt-injection': () => import('./prompt-injection.js'),
  'first-stage': () => import('./first-stage.js'),
  'tool-calls': () => import('./tool-calls.js'),
  presets: () => import('./presets.js'),
  answers: () => import('./answers.js'),
});
