// Debian's c-icap with its virus_scan service, on loopback, which hands every body to a clamd.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '../free-port.js';
import { type Peer, startPeer } from '../peer-process.js';

const MODULES = '/usr/lib/x86_64-linux-gnu/c_icap';

/** `clamd` holds the lines that say where it listens. The service is named `scan`, as ours is. */
export async function startCIcap(folder: string, clamd: readonly string[]): Promise<Peer & { readonly port: number }> {
  const port = await freePort();
  const config = join(folder, 'c-icap.conf');
  const lines = [
    ...[`Port 127.0.0.1:${port}`, `PidFile ${folder}/c-icap.pid`, `CommandsSocket ${folder}/c-icap.ctl`],
    ...[`TmpDir ${folder}`, `ServerLog ${folder}/c-icap.log`, `AccessLog ${folder}/c-icap-access.log`],
    ...['StartServers 1', 'MaxServers 1', 'ThreadsPerChild 64', 'MinSpareThreads 1', 'MaxSpareThreads 64'],
    ...['MaxKeepAliveRequests 1000000', 'KeepAliveTimeout 600'],
    ...[`ModulesDir ${MODULES}`, `ServicesDir ${MODULES}`, 'TemplateDir /usr/share/c_icap/templates/'],
    'LoadMagicFile /etc/c-icap/c-icap.magic',
    ...['Module common clamd_mod.so', ...clamd.map((line) => `clamd_mod.${line}`)],
    ...[
      'Service antivirus_module virus_scan.so',
      'ServiceAlias scan virus_scan?allow204=on&sizelimit=off&mode=simple&force=on',
    ],
    ...[
      'virus_scan.ScanFileTypes TEXT DATA EXECUTABLE ARCHIVE GRAPHICS STREAM DOCUMENT',
      'virus_scan.Allow204Responces on',
    ],
  ];
  writeFileSync(config, `${lines.join('\n')}\n`);
  return { ...(await startPeer('c-icap', ['-N', '-f', config], port)), port };
}
