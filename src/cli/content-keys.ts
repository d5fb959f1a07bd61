import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { Settings } from '../app/settings.js';
import type { TrustedKeys } from '../content/bundle/trusted-keys.js';
import { newCommand, printable, printTable, settingsOf } from './command.js';
import { onServer } from './console.js';
import { explainUnseen } from './unseen-paths.js';

/** It has no flag, which would show in the process list. */
export const signingPassphrase = (): string | undefined => process.env.SALLYPORT_SIGNING_PASSPHRASE || undefined;

async function trustedKeysOf({ dataDir }: Settings): Promise<TrustedKeys> {
  return new (await import('../content/bundle/trusted-keys.js')).TrustedKeys(dataDir);
}

async function keygen(path: string): Promise<void> {
  const { makeSigningKey } = await import('../content/bundle/keys.js');
  const { publicPath, fingerprint } = makeSigningKey(path, signingPassphrase());
  printTable([
    ['Private key:', `${path} (keep it where bundles are made)`],
    ['Public key:', `${publicPath} (give it to \`sallyport content trust\` at each site)`],
    ['Fingerprint:', fingerprint],
  ]);
}

async function trust(path: string, { name }: { name?: string }, command: Command): Promise<void> {
  const settings = settingsOf(command);
  const key =
    (await onServer(settings, 'trust', { path: resolve(path), name }).catch(explainUnseen([resolve(path)]))) ??
    (await (await trustedKeysOf(settings)).trust(path, name));
  console.log(printable(`Trusting ${key.name}, with the fingerprint ${key.fingerprint}`));
}

async function distrust(name: string, _flags: object, command: Command): Promise<void> {
  const { ContentCatalogue } = await import('../content/content-catalogue.js');
  const settings = settingsOf(command);
  const key = (await onServer(settings, 'distrust', name)) ?? (await (await trustedKeysOf(settings)).distrust(name));
  console.log(printable(`No longer trusting ${key.name}`));
  const signed = new ContentCatalogue(settings.dataDir)
    .current()
    .sets.filter((set) => set.signedBy === key.fingerprint);
  const names = [...new Set(signed.map((set) => set.name))].join(', ');
  if (names) console.log(printable(`What it signed stays in use until you replace or remove it: ${names}`));
}

async function list({ json }: { json?: boolean }, command: Command): Promise<void> {
  const keys = (await trustedKeysOf(settingsOf(command))).list();
  if (json) return console.log(JSON.stringify(keys));
  if (keys.length === 0) return console.log('No key is trusted. Add one with `sallyport content trust FILE`.');
  printTable([['NAME', 'FINGERPRINT'], ...keys.map(({ name, fingerprint }) => [name, fingerprint])]);
}

export function contentKeyCommands(): Command[] {
  return [
    newCommand('keygen', 'Make a key that signs bundles')
      .argument('<file>', 'for the private key; the public one goes to <file>.pub')
      .action(keygen),
    newCommand('trust', 'Accept the bundles that a key signs')
      .argument('<file>', 'an Ed25519 public key in PEM form')
      .option('--name <name>', "what to call it (default: the file's name)")
      .action(trust),
    newCommand('distrust', 'Stop accepting the bundles that a key signs')
      .argument('<key>', 'its name or fingerprint')
      .action(distrust),
    newCommand('keys', 'Show the trusted keys').option('--json', 'print JSON').action(list),
  ];
}
