// The public keys whose bundles a site accepts: one PEM file each, so that configuration management can place them too.
import { existsSync, readdirSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { syncPath, writeDurably } from '../../base/durable-file.js';
import { conflict, invalid, Refusal } from '../../base/errors.js';
import { handOver } from '../../base/ownership.js';
import { fingerprintOf, pemOf, readPublicKey } from './keys.js';

const EXTENSION = '.pem';
const NAME_PATTERN = /^[\p{L}\p{N}][\p{L}\p{N} ._@-]{0,59}$/u;

export interface TrustedKey {
  readonly name: string;
  readonly fingerprint: string;
}

export class TrustedKeys {
  readonly #dataDir: string;
  readonly folder: string;

  constructor(dataDir: string) {
    this.#dataDir = dataDir;
    this.folder = join(dataDir, 'trusted-keys');
  }

  /** Throws on a file that holds no key, rather than call its signer unknown. */
  list(): TrustedKey[] {
    return this.#names().map((name) => ({ name, fingerprint: fingerprintOf(readPublicKey(this.#pathOf(name))) }));
  }

  find(fingerprint: string): TrustedKey | undefined {
    return this.list().find((key) => key.fingerprint === fingerprint);
  }

  /** A key that is trusted already keeps the name that it has. */
  async trust(path: string, name = basename(path).replace(/(\.(pub|pem|key))+$/, '')): Promise<TrustedKey> {
    const key = readPublicKey(path);
    const fingerprint = fingerprintOf(key);
    const known = this.find(fingerprint);
    if (known) return known;
    if (!NAME_PATTERN.test(name)) {
      throw invalid(`"${name}" cannot name a key. Give --name up to 60 letters, digits, spaces, dots and hyphens.`);
    }
    if (this.#names().includes(name)) {
      throw conflict(`Another key is trusted as "${name}". Distrust it first, or give this one a --name.`);
    }
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await writeDurably(this.#pathOf(name), pemOf(key));
    for (const made of [this.folder, this.#pathOf(name)]) handOver(made, this.#dataDir);
    return { name, fingerprint };
  }

  /** Removes every copy of the key, since one under another name would keep it trusted. */
  async distrust(nameOrFingerprint: string): Promise<TrustedKey> {
    const keys = this.list();
    const key = keys.find(({ name, fingerprint }) => [name, fingerprint].includes(nameOrFingerprint));
    if (!key) throw new Refusal(404, 'not_found', `No trusted key has the name or fingerprint "${nameOrFingerprint}".`);
    for (const { name, fingerprint } of keys) if (fingerprint === key.fingerprint) await rm(this.#pathOf(name));
    await syncPath(this.folder);
    return key;
  }

  #names(): string[] {
    const files = existsSync(this.folder) ? readdirSync(this.folder).sort() : [];
    return files.filter((file) => file.endsWith(EXTENSION)).map((file) => file.slice(0, -EXTENSION.length));
  }

  #pathOf(name: string): string {
    return join(this.folder, name + EXTENSION);
  }
}
