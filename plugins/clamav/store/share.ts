// Reads the imported sets once, into memory that all threads share.
import { join } from 'node:path';
import type { ContentSet } from 'sallyport/plugin';
import { type SharedRecords, shareRecords } from '#detection';
import { type SharedBody, shareBody } from '../body/index.js';
import {
  BODY_FOLDER,
  databasesIn,
  GROUPS,
  isSuperseded,
  OFFICIAL_NAMES,
  readManifest,
  type TableName,
} from './layout.js';

export interface SharedGroup {
  /** The name of its set. */
  readonly set: string;
  readonly isPua: boolean;
  readonly hasBody: boolean;
  readonly records: SharedRecords<TableName>;
  readonly metadataSignatures: readonly string[];
}

export interface SharedSignatures {
  readonly groups: readonly SharedGroup[];
  /** The patterns of all groups that have any, in their order. */
  readonly body: SharedBody;
  readonly ignored: ReadonlySet<string>;
}

export function shareSignatures(sets: readonly ContentSet[], usesPua: boolean): SharedSignatures {
  const all = sets.flatMap(({ name, directory }) =>
    databasesIn(directory).map((folder) => ({ set: name, folder, ...readManifest(folder) })),
  );
  const releases = all
    .map(({ release }) => release)
    .filter((release) => release && OFFICIAL_NAMES.includes(release.name));
  const databases = all.filter(({ release }) => !isSuperseded(release, releases));
  const groups = databases.flatMap(({ set, folder, groups }) =>
    GROUPS.flatMap((name): SharedGroup[] => {
      const group = groups[name];
      const isPua = name === 'pua';
      if (!group?.signatures || (isPua && !usesPua)) return [];
      const directory = join(folder, name);
      const { tables, hasBody, metadataSignatures } = group;
      return [{ set, isPua, hasBody, records: shareRecords(directory, tables), metadataSignatures }];
    }),
  );
  const body = shareBody(
    groups.filter(({ hasBody }) => hasBody).map(({ records }) => join(records.directory, BODY_FOLDER)),
  );
  return { groups, body, ignored: new Set(databases.flatMap(({ ignored }) => ignored)) };
}
