import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const source = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

export default defineConfig({
  resolve: {
    alias: {
      'sallyport/plugin': source('src/plugin/index.ts'),
      'sallyport/formats': source('src/plugin/formats.ts'),
      'sallyport/client': source('src/client/index.ts'),
      '#formats': source('src/formats/index.ts'),
      '#detection': source('src/detection/index.ts'),
      // The copy that built threads load. Two SQLite libraries in one process would break each other's file locks.
      'better-sqlite3': source('dist/node_modules/better-sqlite3/lib/index.js'),
    },
  },
  test: {
    // Most tests start real processes; these limits only catch a hang.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // They spend much of their time waiting for those processes, so no core is held back.
    maxWorkers: '100%',
    env: { ORT_DISABLE_TELEMETRY: '1' },
    setupFiles: ['test/support/fuzz-setup.ts'],
    projects: [
      { extends: true, test: { name: 'unit', include: ['test/**/*.test.ts'], exclude: ['test/system/**'] } },
      { extends: true, test: { name: 'system', include: ['test/system/**/*.test.ts'], testTimeout: 600_000 } },
    ],
  },
});
