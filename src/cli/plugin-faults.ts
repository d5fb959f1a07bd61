// Tells an author where in their code an engine failed, which a scan's result leaves out.
import { spawnSync } from 'node:child_process';
import { messageOf } from '../base/errors.js';
import { withMissingGrant } from '../base/processes/confinement.js';
import { importEngine } from '../engines/loader.js';
import { type EngineSource, entryOf } from '../engines/sources.js';
import type { Engine } from '../plugin/index.js';

const MAX_FRAMES = 3;

function framesOf(error: unknown): string[] {
  const lines = String((error as Error | undefined)?.stack).split('\n');
  return lines.filter((line) => line.startsWith('    at ') && !line.includes('node:')).slice(0, MAX_FRAMES);
}

/** A module's syntax error carries no position, but Node's own check prints one. */
function syntaxErrorIn(source: EngineSource): string[] {
  const { stderr } = spawnSync(process.execPath, ['--check', entryOf(source)], { encoding: 'utf8' });
  return stderr.includes('SyntaxError') ? stderr.split('\n').slice(0, 3) : [];
}

/** Imports the engine, and has `onFault` told where its `scan` throws. */
export async function importWatched(source: EngineSource, onFault: (frames: string) => void): Promise<Engine> {
  const engine = await importEngine(source).catch((error: unknown) => {
    const place =
      error instanceof SyntaxError ? syntaxErrorIn(source) : framesOf(error).filter((it) => it.includes(source.label));
    throw new Error(
      [`The engine ${source.label} failed to load: ${withMissingGrant(messageOf(error), error)}`, ...place].join('\n'),
    );
  });
  const scan = engine.scan.bind(engine);
  const watched: Engine['scan'] = async (item, context) => {
    try {
      return await scan(item, context);
    } catch (error) {
      onFault(framesOf(error).join('\n'));
      throw error;
    }
  };
  // A frozen engine refuses this, and merely goes unwatched.
  Reflect.set(engine, 'scan', watched);
  return engine;
}
