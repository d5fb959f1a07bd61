// Checks a bundle and unpacks it. No byte of the payload reaches a parser before a trusted key has vouched for it.
import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { invalid, messageOf } from '../../base/errors.js';
import { isDiskFull } from '../../base/output-file.js';
import { chunksOf, readMembers, Unpacker } from '../../base/packed-files.js';
import { readHead } from '../gather.js';
import { bundleAllowance } from './allowance.js';
import {
  altered,
  bundleRefusal,
  cutShort,
  type Header,
  isBundle,
  MAX_HEADER_BYTES,
  type Manifest,
  readHeader,
} from './format.js';
import type { TrustedKey, TrustedKeys } from './trusted-keys.js';

export interface OpenedBundle {
  readonly manifest: Manifest;
  readonly key: TrustedKey;
  /** Writes part N to `folder/N`. */
  unpack(folder: string): Promise<void>;
}

export const isBundleFile = (path: string): boolean =>
  statSync(path, { throwIfNoEntry: false })?.isFile() === true && isBundle(readHead(path, 512));

/** Throws at its end unless it was the payload that was signed. */
async function* payloadOf(file: FileHandle, name: string, { manifest, length }: Header): AsyncGenerator<Buffer> {
  const digest = createHash('sha256');
  for await (const chunk of chunksOf(file, length, manifest.payload.bytes)) {
    digest.update(chunk);
    yield chunk;
  }
  if (digest.digest('hex') !== manifest.payload.sha256) throw altered(name, 'its content does not match its checksum');
}

async function unpack(path: string, name: string, header: Header, folder: string): Promise<void> {
  const file = await open(path);
  try {
    const surplus = (await file.stat()).size - header.length - header.manifest.payload.bytes;
    if (surplus < 0) throw cutShort(name);
    if (surplus > 0) throw altered(name, `it is ${surplus} bytes longer than its manifest says`);
    for await (const _chunk of payloadOf(file, name, header));
    // The second reading is checked too, since the medium may not give the same bytes twice.
    const count = bundleAllowance();
    const unpacker = new Unpacker(folder);
    try {
      for await (const member of readMembers(payloadOf(file, name, header))) {
        if (member.type === 'symlink') throw invalid(`its entry ${JSON.stringify(member.name)} is a link`);
        await unpacker.write(count(member));
      }
    } catch (error) {
      if (isDiskFull(error)) throw error;
      throw bundleRefusal('damaged', `The bundle ${name} cannot be unpacked: ${messageOf(error).replace(/\.$/, '')}.`);
    }
  } finally {
    await file.close();
  }
}

/** Throws unless a trusted key has signed it. `name` is what messages call it. */
export function openBundle(path: string, name: string, trustedKeys: TrustedKeys): OpenedBundle {
  const header = readHeader(name, readHead(path, MAX_HEADER_BYTES));
  const key = trustedKeys.find(header.signer);
  if (!key) {
    const problem = `The bundle ${name} is signed by a key that is not trusted here, ${header.signer}.`;
    throw bundleRefusal('untrusted', `${problem} If it is your key, add it with \`sallyport content trust\`.`);
  }
  return { manifest: header.manifest, key, unpack: (folder) => unpack(path, name, header, folder) };
}
