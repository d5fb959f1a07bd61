// Decides whether an HTTP message may pass.
import { hash } from 'node:crypto';
import { isIP } from 'node:net';
import { Piscina } from 'piscina';
import type { Appliance } from '../../app/appliance.js';
import { plainAddress } from '../../base/addresses.js';
import { builtPath, VERSION } from '../../base/package.js';
import { MB, MINUTE_MS } from '../../base/units.js';
import { mainValue } from '../../formats/mail/headers.js';
import type { HashedSubmission } from '../../scans/result.js';
import type { ScanResult } from '../../scans/result-schema.js';
import type { ScanCaller } from '../../scans/scanner.js';
import { fileTooLarge, type Spooled } from '../../store/spool.js';
import { Entrance } from '../keyless/entrance.js';
import type { Peer } from '../keyless/peer.js';
import { hasFailed, threatNameOf } from '../keyless/threat-name.js';
import type { Body } from './body.js';
import { SHORT_FIELDS } from './forms.js';
import { type HttpMessage, httpMessageOf } from './http-message.js';
import type { Opened, OpenRequest } from './open-body.js';
import type { Stop } from './responses.js';
import type { IcapRequest } from './wire.js';

/** Each holds a whole body in memory, before and after it is opened. */
const OPENING_THREADS = 2;
/** The RFC allows 32 characters, and some clients count the quotes. */
const TAG_CHARS = 30;
const FORM_TYPE = /^(multipart\/|application\/x-www-form-urlencoded$)/;

export interface Decision {
  /** Undefined when the message may pass. */
  readonly stop?: Stop;
  /** What has been read of the body. The caller discards it. */
  readonly spooled?: Spooled;
}

export const refusedFor = (reason: string): Stop => ({ threat: 'Sallyport.Error.Refused', reason });

function clientAddressOf({ head }: IcapRequest, peer: Peer): string | undefined {
  const stated = head.list('x-client-ip')[0]?.replace(/^\[|\]$|%.*/g, '') ?? '';
  return isIP(stated) ? plainAddress(stated) : peer.address;
}

export class IcapService {
  readonly #appliance: Appliance;
  readonly #entrance: Entrance;
  #opener: Piscina<OpenRequest, Opened> | undefined;

  /** Throws when the settings name a profile that does not exist. */
  constructor(appliance: Appliance) {
    this.#appliance = appliance;
    this.#entrance = new Entrance(appliance, 'icap');
  }

  enginesLoaded(): Promise<void> {
    return this.#appliance.scanner.enginesLoaded();
  }

  /** The ISTag: it changes with the engines, their content and the profile, so that a proxy drops what it has cached. */
  tag(): string {
    const { pool, settings } = this.#appliance;
    const state = [VERSION, pool.fingerprint, settings.icapReview, this.#profileSettings()];
    return `"${hash('sha256', JSON.stringify(state)).slice(0, TAG_CHARS)}"`;
  }

  reasonOf(error: unknown): string {
    return this.#entrance.reasonOf(error);
  }

  /** Rejects only when the client has gone, or its body cannot be read. */
  async decide(request: IcapRequest, body: Body, peer: Peer): Promise<Decision> {
    const { spool, blockedIps } = this.#appliance;
    let spooled: Spooled | undefined;
    try {
      const client = this.#entrance.caller(clientAddressOf(request, peer));
      if (!request.hasBody) {
        if (client.address) blockedIps.assertNotBlocked(client.account, client.address);
        return {};
      }
      this.#entrance.assertWelcome(client);
      const message = httpMessageOf(request);
      const [source, destination] = message.isUpload ? [client.address, message.url] : [message.url, client.address];
      const caller = { ...client, source, destination };
      const maxBytes = caller.account.plan.maxFileSizeMb * MB;
      if (message.statedBytes <= maxBytes) spooled = await spool.take(body.read(maxBytes), Infinity);
      const stop =
        spooled && spooled.size <= maxBytes
          ? await this.#scanBody(caller, message, spooled, peer.gone)
          : await this.#recordTooLarge(caller, message, spooled?.size ?? message.statedBytes);
      return { stop, spooled };
    } catch (error) {
      if (spooled) await spool.discard(spooled);
      if (body.isBroken || peer.gone.aborted) throw error;
      // Not an ICAP error, on which a proxy may be set to let the message through.
      return { stop: refusedFor(this.reasonOf(error)) };
    }
  }

  async discard({ spooled }: Decision): Promise<void> {
    if (spooled) await this.#appliance.spool.discard(spooled);
  }

  async close(): Promise<void> {
    await this.#opener?.destroy();
  }

  #profileSettings(): object | undefined {
    try {
      const { account, profileId } = this.#entrance.caller(undefined);
      return { ...this.#appliance.profiles.resolve(account.id, profileId), archivePasswords: undefined };
    } catch {
      // The account has been deleted. The answer that says so needs a tag too.
      return undefined;
    }
  }

  async #scanBody(
    caller: ScanCaller,
    message: HttpMessage,
    body: Spooled,
    signal: AbortSignal,
  ): Promise<Stop | undefined> {
    if (body.size === 0) return undefined;
    const { name, encodings, unexamined } = message;
    const mediaType = mainValue(message.contentType);
    const servedBy = !message.isUpload && mediaType.includes('html') ? message.host : undefined;
    if (encodings.length === 0 && !FORM_TYPE.test(mediaType)) {
      return this.#scanEach(caller, [{ ...body, scanType: 'file', name, mediaType, servedBy, unexamined }], signal);
    }
    const { spool } = this.#appliance;
    const files: (HashedSubmission & Spooled)[] = [];
    try {
      const isWithinLimit = await this.#open(caller, message, body, signal, (file) =>
        files.push({ ...file, servedBy }),
      );
      return isWithinLimit
        ? await this.#scanEach(caller, files, signal)
        : await this.#recordTooLarge(caller, message, body.size);
    } finally {
      for (const file of files) await spool.discard(file);
    }
  }

  /** Spools all that the body holds, so that none of it waits for a scan thread in memory. False when it is too large. */
  async #open(
    caller: ScanCaller,
    message: HttpMessage,
    { source }: Spooled,
    signal: AbortSignal,
    add: (file: HashedSubmission & Spooled) => void,
  ): Promise<boolean> {
    const { spool, settings } = this.#appliance;
    this.#opener ??= new Piscina({
      filename: builtPath('server/icap/open-body.js'),
      minThreads: 0,
      maxThreads: OPENING_THREADS,
      idleTimeout: 10 * MINUTE_MS,
      recordTiming: false,
      execArgv: [],
    }).on('error', () => {});
    const maxBytes = caller.account.plan.maxFileSizeMb * MB;
    const opened = await this.#opener.run({ source, message, maxBytes, timeoutMs: settings.scanTimeoutMs });
    signal.throwIfAborted();
    if (opened === 'too-large') return false;
    for (const [index, { bytes, ...facts }] of opened.pieces.entries()) {
      const unexamined = index === 0 ? opened.unexamined : undefined;
      add({ ...(await spool.take([bytes], Infinity)), ...facts, scanType: 'file', unexamined });
    }
    return true;
  }

  /** Goes on after a Review, since a later file may be worse. */
  async #scanEach(
    caller: ScanCaller,
    files: readonly HashedSubmission[],
    signal: AbortSignal,
  ): Promise<Stop | undefined> {
    let stop: Stop | undefined;
    for (const file of files) {
      // They may hold a password, so the quarantine does not keep them.
      const holdsItself = file.isText && file.name === SHORT_FIELDS;
      const result = await this.#entrance.scan(caller, file, { signal, holdsItself });
      if (result.safetyScore.recommendedAction === 'Block') return this.#stopFor(result);
      stop ??= this.#stopFor(result);
    }
    return stop;
  }

  /** History gets an Error with no hash, and the quarantine nothing, since not all of the body was seen. */
  async #recordTooLarge(caller: ScanCaller, { name }: HttpMessage, size: number): Promise<Stop | undefined> {
    const failWith = fileTooLarge(caller.account.plan.maxFileSizeMb * MB).message;
    const unread = { scanType: 'file', source: { bytes: new Uint8Array() }, name, size, sha256: '' } as const;
    const stop = this.#stopFor(await this.#appliance.scanner.scan(caller, unread, { failWith, holdsItself: true }));
    return stop && { ...stop, threat: 'Sallyport.Error.TooLarge', reason: failWith };
  }

  #stopFor(result: ScanResult): Stop | undefined {
    const { name, scanId, mode, error, safetyScore } = result;
    const action = safetyScore.recommendedAction;
    if (mode === 'monitor') return undefined;
    if (hasFailed(result)) return { name, scanId, threat: 'Sallyport.Error.ScanFailed', reason: 'The scan failed.' };
    if (action === 'Allow' || (action === 'Review' && this.#appliance.settings.icapReview === 'allow'))
      return undefined;
    return { name, scanId, threat: threatNameOf(result), reason: error ?? safetyScore.threatSummary };
  }
}
