// From settings to what child processes may reach.
import { join, resolve } from 'node:path';
import type { Confinement, Grants } from '../base/processes/confinement.js';
import type { Settings } from './settings.js';

export function confinementOf(settings: Settings): Confinement {
  const { dataDir, configPath, dropFolder, tlsKey, natsKey, natsCreds, natsNkey, syslogKey } = settings;
  const secrets = [dataDir, configPath, dropFolder, tlsKey, natsKey, natsCreds, natsNkey, syslogKey];
  return { isOn: settings.confine, secrets: secrets.flatMap((path) => (path ? resolve(path) : [])) };
}

/** The whole `plugins` folder, since engines that are single files may share modules and data. */
export const grantsOf = ({ dataDir, grantRead, grantWrite, grantConnect, grantEnv }: Settings): Grants => ({
  read: [join(dataDir, 'plugins'), ...grantRead.map((path) => resolve(path))],
  write: grantWrite.map((path) => resolve(path)),
  connect: grantConnect,
  env: grantEnv,
});
