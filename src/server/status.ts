// What a running server tells `sallyport doctor` of itself.

import { resolve } from 'node:path';
import type { Appliance } from '../app/appliance.js';
import { connectionLimitOf } from '../app/settings.js';
import { VERSION } from '../base/package.js';
import type { ConfinementStatus } from '../base/processes/confinement.js';
import type { ClusterStatus } from '../cluster/status.js';
import type { DropFolderStatus } from '../drop-folder/drop-folder.js';
import type { EngineStatus } from '../engines/loader.js';
import type { Readiness } from '../engines/pool/pool.js';
import type { SyslogStatus } from '../syslog/status.js';
import type { Certificate } from './certificate.js';

export interface ServerStatus {
  readonly pid: number;
  readonly version: string;
  readonly url: string;
  readonly host: string;
  readonly maxConnections: number;
  readonly readiness?: Readiness;
  readonly confinement?: ConfinementStatus;
  /** Absent while they load. */
  readonly engines?: readonly Pick<EngineStatus, 'name' | 'state' | 'error'>[];
  /** Only with a broker. */
  readonly cluster?: ClusterStatus;
  readonly syslog?: SyslogStatus;
  readonly dropFolder?: DropFolderStatus;
  /** The files, and the fingerprint of the certificate that was last loaded from them. */
  readonly tls?: { readonly tlsCert: string; readonly tlsKey: string; readonly fingerprint: string };
}

export function statusOf(
  { settings, pool, cluster, syslog, dropFolder }: Appliance,
  url: string,
  certificate?: Certificate,
): ServerStatus {
  const { host, tlsCert = '', tlsKey = '' } = settings;
  return {
    pid: process.pid,
    version: VERSION,
    url,
    host,
    maxConnections: connectionLimitOf(settings),
    readiness: pool.readiness,
    confinement: pool.confinement,
    engines: pool.engines?.map(({ name, state, error }) => ({ name, state, error })),
    cluster: cluster?.status(),
    syslog: syslog.status(),
    dropFolder: dropFolder?.status(),
    tls: certificate && {
      tlsCert: resolve(tlsCert),
      tlsKey: resolve(tlsKey),
      fingerprint: certificate.leaf.fingerprint256,
    },
  };
}
