// Joins the command's entry file and the hook into one CommonJS file, which Node starts sooner than ES modules.
import { chmodSync } from 'node:fs';

export async function buildCommand() {
  const { build } = await import('vite');
  await build({
    configFile: false,
    logLevel: 'warn',
    build: {
      ssr: 'dist/src/cli/main.js',
      outDir: 'dist/src/cli',
      emptyOutDir: false,
      rolldownOptions: {
        external: ['./program.js'],
        output: { format: 'cjs', strict: true, entryFileNames: 'sallyport.cjs', codeSplitting: false },
      },
    },
  });
  chmodSync('dist/src/cli/sallyport.cjs', 0o755);
}
