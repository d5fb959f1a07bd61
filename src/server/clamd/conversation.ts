// One connection: a single command, or a session of numbered commands whose scans run side by side.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Refusal } from '../../base/errors.js';
import { HOUR_MS } from '../../base/units.js';
import { type Peer, TimedOut } from '../keyless/peer.js';
import { PATH_COMMANDS, REFUSED_COMMANDS, SERVED_COMMANDS, USE_STREAM } from './commands.js';
import type { Descriptors } from './descriptors.js';
import { errorReply, INVALID_IN_SESSION, SIZE_LIMIT, TIMED_OUT, UNKNOWN_COMMAND } from './replies.js';
import type { ClamdService } from './service.js';
import { type Command, WireReader } from './wire.js';

/** Past this, a session's next command is not read until a scan ends. */
export const MAX_SCANS_PER_SESSION = 8;
/** As for an upload over HTTP. */
const MAX_STREAM_MS = HOUR_MS;

export class Conversation {
  readonly #peer: Peer;
  readonly #service: ClamdService;
  readonly #timeoutMs: number;
  /** Undefined on a port, where none can be passed. */
  readonly #descriptors: Descriptors | undefined;
  readonly #reader = new WireReader(() => this.#receive());
  readonly #scans = new Set<Promise<void>>();
  /** The number of the session's latest command. Undefined outside a session. */
  #number: number | undefined;
  /** When the command or the stream that is being read must be whole. */
  #deadline = 0;
  #isStreaming = false;
  #isStopping = false;
  #isOver = false;

  constructor(peer: Peer, service: ClamdService, timeoutMs: number, descriptors?: Descriptors) {
    this.#descriptors = descriptors;
    this.#peer = peer;
    this.#service = service;
    this.#timeoutMs = timeoutMs;
  }

  /** Never rejects. With a `refusal`, that is the answer to whatever the client asks. */
  async run(refusal?: string): Promise<void> {
    let lastWords = '';
    try {
      for (let command = await this.#nextCommand(); command; command = await this.#nextCommand()) {
        if (refusal) this.#peer.send(errorReply('stream', refusal) + command.terminator);
        if (refusal || !(await this.#obey(command))) break;
      }
    } catch (error) {
      lastWords = error instanceof TimedOut ? TIMED_OUT : `${this.#service.failureReply(error)}\n`;
    }
    await Promise.all(this.#scans);
    if (lastWords) this.#peer.send(lastWords);
    this.#isOver = true;
    this.#peer.close({ linger: !this.#isStopping });
  }

  /** Lets the streams that have begun finish, and takes no further command. */
  stop(): void {
    this.#isStopping = true;
    if (this.#isOver) this.#peer.close({ linger: false });
    else this.#peer.wake();
  }

  async #nextCommand(): Promise<Command | undefined> {
    // One packet can hold thousands of commands, and other clients get their turn between them.
    if (this.#number !== undefined) await nextTurn();
    while (this.#scans.size >= MAX_SCANS_PER_SESSION) await Promise.race(this.#scans);
    this.#isStreaming = false;
    this.#deadline = performance.now() + this.#timeoutMs;
    while (this.#peer.isBackedUp) await this.#peer.waitUntil(this.#deadline);
    return this.#isStopping || this.#peer.gone.aborted ? undefined : this.#reader.command();
  }

  async #receive(): Promise<Buffer | undefined> {
    const silenceEndsAt = performance.now() + this.#timeoutMs;
    for (;;) {
      const bytes = this.#peer.read();
      if (bytes) return bytes === 'ended' ? undefined : bytes;
      if (this.#isStreaming) {
        await this.#peer.waitUntil(Math.min(silenceEndsAt, this.#deadline));
      } else if (this.#isStopping) {
        return undefined;
      } else if (this.#scans.size > 0) {
        // It is the client that waits for us, so its time does not run.
        await this.#peer.wait(this.#timeoutMs);
        this.#deadline = performance.now() + this.#timeoutMs;
      } else {
        await this.#peer.waitUntil(this.#deadline);
      }
    }
  }

  /** Resolves with whether another command may follow. */
  async #obey({ name, argument, terminator, isDelimited }: Command): Promise<boolean> {
    const isSession = this.#number !== undefined;
    if (this.#number !== undefined) this.#number++;
    const label = isSession ? `${this.#number}: ` : '';
    const reply = (text: string): void => this.#peer.send(label + text + terminator);

    const refusal = REFUSED_COMMANDS.get(name);
    if (refusal) {
      reply(errorReply(name, refusal));
      return isSession;
    }
    if (argument && PATH_COMMANDS.includes(name)) {
      const isStopping = (): boolean => this.#isStopping;
      this.#track(this.#service.scanPath({ command: name, path: argument, peer: this.#peer, reply, isStopping }));
      return isSession;
    }
    switch (argument === undefined ? name : undefined) {
      case 'PING':
        reply('PONG');
        return isSession;
      case 'VERSION':
        reply(this.#service.version());
        return isSession;
      case 'VERSIONCOMMANDS':
        reply(`${this.#service.version()}| COMMANDS: ${SERVED_COMMANDS.join(' ')}`);
        return isSession;
      case 'INSTREAM':
        if (isDelimited) return (await this.#takeStream(reply)) && isSession;
        // A zero byte may end the command or begin a length, and a wrong guess would scan the wrong bytes.
        reply(errorReply(name, 'Send zINSTREAM and a zero byte, or INSTREAM and a newline.'));
        return false;
      case 'FILDES':
        return (await this.#takeDescriptor(reply)) && isSession;
      case 'IDSESSION':
        if (isSession) break;
        this.#number = 0;
        return true;
      case 'END':
        if (isSession) return false;
    }
    reply(isSession ? INVALID_IN_SESSION : UNKNOWN_COMMAND);
    return false;
  }

  /** Resolves once the stream is read, with whether it was read to its end. The reply follows when the scan is done. */
  async #takeStream(reply: (text: string) => void): Promise<boolean> {
    this.#isStreaming = true;
    this.#deadline = performance.now() + MAX_STREAM_MS;
    try {
      const { answer } = await this.#service.take((maxBytes) => this.#reader.content(maxBytes), this.#peer);
      this.#track(answer.then(reply));
      return true;
    } catch (error) {
      if (error instanceof TimedOut) throw error;
      reply(error instanceof Refusal && error.status === 413 ? SIZE_LIMIT : this.#service.failureReply(error));
      return false;
    }
  }

  /** Resolves with whether a descriptor came. The reply follows when the scan is done. */
  async #takeDescriptor(reply: (text: string) => void): Promise<boolean> {
    const descriptors = this.#descriptors;
    const descriptor = descriptors && (await this.#reader.descriptor(() => descriptors.take()));
    if (descriptor === undefined) {
      const problem = descriptors ? 'No file descriptor was received.' : 'Only a Unix socket carries file descriptors.';
      reply(errorReply('FILDES', `${problem} ${USE_STREAM}`));
      return false;
    }
    this.#track(this.#service.scanDescriptor(descriptor, this.#peer).then(reply));
    return true;
  }

  #track(scan: Promise<void>): void {
    const tracked: Promise<void> = scan.then(() => {
      this.#scans.delete(tracked);
      this.#peer.wake();
    });
    this.#scans.add(tracked);
  }
}
