import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import { mkdir, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { moveDurably } from '../../base/durable-file.js';
import { messageOf } from '../../base/errors.js';
import { MB } from '../../base/units.js';
import { pathOf, type Source } from './sources.js';

export const MAX_DOWNLOAD_MB = 4096;
const OPENING_BYTES = 64;

/** Sends a GET and follows its redirects. */
export type Get = (url: string) => Promise<{
  readonly statusCode: number;
  readonly body: AsyncIterable<Buffer> & { dump(): Promise<void> };
}>;

export type FetchOutcome =
  | { readonly status: 'downloaded' | 'up to date'; readonly bytes: number }
  | { readonly status: 'failed'; readonly reason: string };

async function hasDigest(path: string, sha256: string): Promise<boolean> {
  if (!existsSync(path)) return false;
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest('hex') === sha256.toLowerCase();
}

async function* checked(chunks: AsyncIterable<Buffer>, source: Source): AsyncGenerator<Buffer> {
  const hash = createHash('sha256');
  let bytes = 0;
  for await (const chunk of chunks) {
    // Proxies and portals answer with a page, and status 200.
    if (bytes === 0 && /^\s*<(!doctype|html)/i.test(chunk.toString('latin1', 0, OPENING_BYTES))) {
      throw new Error('the server sent a web page');
    }
    bytes += chunk.length;
    if (bytes > MAX_DOWNLOAD_MB * MB) throw new Error(`it is larger than ${MAX_DOWNLOAD_MB} MB`);
    hash.update(chunk);
    yield chunk;
  }
  if (bytes === 0) throw new Error('the server sent nothing');
  const digest = hash.digest('hex');
  if (source.sha256 && digest !== source.sha256.toLowerCase()) {
    throw new Error(`its SHA-256 is ${digest}, and should be ${source.sha256}`);
  }
}

async function download(source: Source, path: string, get: Get): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  const { statusCode, body } = await get(source.url);
  if (statusCode !== 200) {
    await body.dump();
    throw new Error(`the server answered ${statusCode}`);
  }
  const draft = `${path}.part`;
  try {
    await pipeline(checked(body, source), createWriteStream(draft));
    await moveDurably(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}

/** Saves one source under `folder`. A download that fails leaves the earlier copy as it was. */
export async function fetchSource(source: Source, folder: string, get: Get): Promise<FetchOutcome> {
  const path = join(folder, pathOf(source));
  try {
    const isCurrent = source.sha256 !== undefined && (await hasDigest(path, source.sha256));
    if (!isCurrent) await download(source, path, get);
    return { status: isCurrent ? 'up to date' : 'downloaded', bytes: (await stat(path)).size };
  } catch (error) {
    // Only the host is named: the rest of a feed's URL often holds its access key.
    return { status: 'failed', reason: `${new URL(source.url).host}: ${messageOf(error)}` };
  }
}
