// What a process must be able to reach in order to run a plan's engines.
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Grants, joinGrants } from '../base/processes/confinement.js';
import { dependenciesOf } from '../base/processes/readable-paths.js';
import type { EnginePlan } from './loader.js';

/** The nearest one tells Node whether a `.js` file is an ES module. */
function manifestAbove(path: string): string[] {
  const folder = dirname(path);
  if (existsSync(join(folder, 'package.json'))) return [join(folder, 'package.json')];
  return folder === path ? [] : manifestAbove(folder);
}

export function grantsFor({ sources, settings: { clamd }, content, grants }: EnginePlan): Required<Grants> {
  const plugins = sources.filter(({ builtIn, path }) => !builtIn && existsSync(path));
  const code = plugins.flatMap(({ path }) => [...dependenciesOf(path), ...manifestAbove(realpathSync(path))]);
  const address = clamd?.enabled && clamd.options?.address;
  return joinGrants(grants, {
    read: [...code, ...content.map(({ directory }) => directory)],
    connect: typeof address === 'string' ? [address] : [],
  });
}
