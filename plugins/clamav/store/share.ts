// Reads the imported sets once, into memory that all threads share.
import { join } from 'node:path';
import type { ContentSet } from 'sallyport/plugin';
import { type SharedRecords, shareRecords } from '#detection';
import { databasesIn, GROUPS, isSuperseded, readManifest, type TableName } from './layout.js';

export interface SharedGroup {
  /** The name of its set. */
  readonly set: string;
  readonly isPua: boolean;
  readonly records: SharedRecords<TableName>;
  readonly metadataSignatures: readonly string[];
}

export interface SharedSignatures {
  readonly groups: readonly SharedGroup[];
  readonly ignored: ReadonlySet<string>;
}

export function shareSignatures(sets: readonly ContentSet[], usesPua: boolean): SharedSignatures {
  const all = sets.flatMap(({ name, directory }) =>
    databasesIn(directory).map((folder) => ({ set: name, folder, ...readManifest(folder) })),
  );
  const releases = all.map(({ release }) => release);
  const databases = all.filter(({ release }) => !isSuperseded(release, releases));
  const groups = databases.flatMap(({ set, folder, groups }) =>
    GROUPS.flatMap((name): SharedGroup[] => {
      const group = groups[name];
      const isPua = name === 'pua';
      if (!group?.signatures || (isPua && !usesPua)) return [];
      const directory = join(folder, name);
      const { tables, metadataSignatures } = group;
      return [{ set, isPua, records: shareRecords(directory, tables), metadataSignatures }];
    }),
  );
  return { groups, ignored: new Set(databases.flatMap(({ ignored }) => ignored)) };
}
