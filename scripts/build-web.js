// Bundles the dashboard into dist/web, unless nothing that goes into it has changed.
import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';

const STAMP = 'dist/.web-inputs';

export async function buildWeb(sources) {
  const digest = createHash('sha256');
  for (const file of [...sources.toSorted(), 'package-lock.json', 'scripts/build-web.js'])
    digest.update(file).update(readFileSync(file));
  const inputs = digest.digest('hex');
  if (existsSync('dist/web/index.html') && existsSync(STAMP) && readFileSync(STAMP, 'utf8') === inputs) return;

  // Under a test runner's NODE_ENV, React's development build would be bundled.
  process.env.NODE_ENV = 'production';
  const { build } = await import('vite');
  await build({
    root: 'web',
    configFile: false,
    logLevel: 'warn',
    build: {
      outDir: '../dist/web',
      emptyOutDir: true,
      // The content security policy allows no data: URL.
      assetsInlineLimit: 0,
      cssTarget: ['chrome123', 'firefox120', 'safari17.5'],
      license: { fileName: 'licenses.txt' },
      reportCompressedSize: false,
      // Libraries mark their modules "use client", which means nothing without server rendering.
      rolldownOptions: { onwarn: (warning, warn) => warning.code === 'MODULE_LEVEL_DIRECTIVE' || warn(warning) },
    },
  });
  copyFileSync('node_modules/@fontsource-variable/inter/LICENSE', 'dist/web/font-license.txt');
  writeFileSync(STAMP, inputs);
}
