// What the protocol's commands do: scans of streams, open files and paths.
import { close, fstat, read } from 'node:fs';
import { basename } from 'node:path';
import { promisify } from 'node:util';
import type { Appliance } from '../../app/appliance.js';
import { codeOf, invalid } from '../../base/errors.js';
import { KB, MB } from '../../base/units.js';
import type { ScanCaller } from '../../scans/scanner.js';
import { fileTooLarge, type Spooled } from '../../store/spool.js';
import { Entrance } from '../keyless/entrance.js';
import type { Peer } from '../keyless/peer.js';
import { type Entry, Folders, locationOf } from './folders.js';
import { cleanReply, errorReply, STREAM, scanReply, versionReply } from './replies.js';

const MULTISCAN_FILES_AT_ONCE = 8;
const READ_BYTES = 256 * KB;

export interface PathRequest {
  readonly command: string;
  /** One character a byte. */
  readonly path: string;
  readonly peer: Peer;
  reply(text: string): void;
  isStopping(): boolean;
}

/** A line break in a file's name must not start a reply of its own. */
const shown = (path: string): string => path.replace(/[^\x20-\xff]/g, '?');

/** From the start, and without moving the position, which a passed file shares with the client. */
async function* contentOf(descriptor: number, size: number): AsyncGenerator<Buffer> {
  for (let position = 0; ; ) {
    const buffer = Buffer.allocUnsafe(Math.min(READ_BYTES, Math.max(size, position) + 1));
    const { bytesRead } = await promisify(read)(descriptor, buffer, 0, buffer.length, position).catch((error) => {
      throw invalid(`The file cannot be read (${codeOf(error)}).`);
    });
    if (bytesRead === 0) return;
    position += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}

export class ClamdService {
  readonly #appliance: Appliance;
  readonly #entrance: Entrance;
  readonly #folders: Folders;

  /** Throws when the settings name a profile or a folder that does not exist. */
  constructor(appliance: Appliance) {
    this.#appliance = appliance;
    this.#entrance = new Entrance(appliance, 'clamd');
    this.#folders = new Folders(appliance.settings.clamdFolders);
  }

  version(): string {
    return versionReply(this.#appliance.engineAdmin.catalogue.current());
  }

  /** Resolves when the content has been read, and rejects if that broke off. `answer` never rejects. */
  async take(read: (maxBytes: number) => AsyncIterable<Buffer>, peer: Peer): Promise<{ answer: Promise<string> }> {
    const caller = this.#entrance.caller(peer.address);
    const maxBytes = caller.account.plan.maxFileSizeMb * MB;
    try {
      this.#entrance.assertWelcome(caller);
    } catch (error) {
      // Clients read only once they have written all, and a session's next command lies behind the content.
      for await (const _dropped of read(maxBytes));
      return { answer: Promise.resolve(this.failureReply(error)) };
    }
    const file = await this.#appliance.spool.take(read(maxBytes), maxBytes);
    const answer = this.#scan(caller, file, STREAM, peer);
    return { answer: answer.catch((error) => (peer.gone.aborted ? '' : this.failureReply(error))) };
  }

  /** Never rejects, and closes the descriptor. */
  async scanDescriptor(descriptor: number, peer: Peer): Promise<string> {
    const location = await locationOf(descriptor).catch(() => '');
    const reply = await this.#scanOpenFile(
      descriptor,
      location.replace(/ \(deleted\)$/, ''),
      `fd[${descriptor}]`,
      peer,
    );
    close(descriptor, () => {});
    return reply;
  }

  /** Never rejects. Replies for each file that is not clean, or else with one OK for the whole path. */
  async scanPath({ command, path, peer, reply, isStopping }: PathRequest): Promise<void> {
    const entries = this.#folders.entries(path);
    let isClean = true;
    const report = (text: string): void => {
      isClean = false;
      reply(text);
    };
    const work = async (): Promise<void> => {
      for await (const entry of entries) {
        const text = await this.#scanEntry(entry, peer);
        if (text !== cleanReply(shown(entry.path))) report(text);
        if (peer.gone.aborted || (command === 'SCAN' && text.endsWith(' FOUND'))) return;
        if (isStopping() && entry.path !== path) return report(errorReply(shown(path), 'The server is stopping.'));
      }
    };
    const workers = Array.from({ length: command === 'MULTISCAN' ? MULTISCAN_FILES_AT_ONCE : 1 }, work);
    await Promise.all(workers.map((done) => done.catch((error) => report(this.failureReply(error, shown(path))))));
    if (isClean) reply(cleanReply(shown(path)));
  }

  failureReply(error: unknown, subject = STREAM): string {
    return errorReply(subject, this.#entrance.reasonOf(error));
  }

  async #scanEntry(entry: Entry, peer: Peer): Promise<string> {
    if ('error' in entry) return this.failureReply(entry.error, shown(entry.path));
    const reply = await this.#scanOpenFile(entry.file.fd, entry.realPath, shown(entry.path), peer, entry.path);
    await entry.file.close();
    return reply;
  }

  /** The file is copied to the spool, since its owner may change it during the scan. */
  async #scanOpenFile(
    descriptor: number,
    location: string,
    subject: string,
    peer: Peer,
    path = location,
  ): Promise<string> {
    const asText = (bytes: string): string => Buffer.from(bytes, 'latin1').toString();
    try {
      const caller = { ...this.#entrance.caller(peer.address), source: asText(location) || undefined };
      this.#entrance.assertWelcome(caller);
      const maxBytes = caller.account.plan.maxFileSizeMb * MB;
      const stats = await promisify(fstat)(descriptor);
      if (!stats.isFile()) throw invalid('It is not a regular file.');
      if (stats.size > maxBytes) throw fileTooLarge(maxBytes);
      const file = await this.#appliance.spool.take(contentOf(descriptor, stats.size), maxBytes);
      return await this.#scan(caller, file, subject, peer, asText(basename(path)));
    } catch (error) {
      return peer.gone.aborted ? '' : this.failureReply(error, subject);
    }
  }

  async #scan(caller: ScanCaller, file: Spooled, subject: string, peer: Peer, name = STREAM): Promise<string> {
    const { spool, settings } = this.#appliance;
    try {
      const result = await this.#entrance.scan(caller, { ...file, name, scanType: 'file' }, { signal: peer.gone });
      return scanReply(result, settings.clamdReview, subject);
    } finally {
      await spool.discard(file);
    }
  }
}
