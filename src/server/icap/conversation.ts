// One connection: its requests, answered in their order.
import { createReadStream } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Refusal } from '../../base/errors.js';
import { VERSION } from '../../base/package.js';
import { HOUR_MS, KB, SECOND_MS } from '../../base/units.js';
import type { Spooled } from '../../store/spool.js';
import { type Peer, TimedOut } from '../keyless/peer.js';
import { Body } from './body.js';
import {
  CONTINUE,
  chunkOf,
  type Fields,
  icapHead,
  LAST_CHUNK,
  NO_BODY,
  type Stop,
  stopPage,
  threatFields,
} from './responses.js';
import { type IcapService, refusedFor } from './service.js';
import { isFromSquid, type SquidStall } from './squid-stall.js';
import { IcapReader, type IcapRequest } from './wire.js';

const SERVICE_NAME = 'scan';
/** A body that fits is judged in one round trip, and is never sent back. */
const PREVIEW_BYTES = 4 * KB;
/** How long a proxy may go on with an ISTag before it asks again. */
const OPTIONS_TTL_SECONDS = 60;
/** As for an upload over HTTP. */
const MAX_BODY_MS = HOUR_MS;
/** Some clients take an answer only once they have sent all, but a body that is too large may never end. */
const DRAIN_MS = 3 * SECOND_MS;

export interface Limits {
  readonly icapTimeoutMs: number;
  readonly icapMaxConnections: number;
}

export class Conversation {
  readonly #peer: Peer;
  readonly #service: IcapService;
  readonly #limits: Limits;
  readonly #reader = new IcapReader(() => this.#receive());
  /** When the head or the body that is being read must be whole. */
  #deadline = 0;
  #state: 'idle' | 'reading' | 'answering' | 'over' = 'idle';
  /** Set while a body that Squid may stall on awaits its verdict. */
  #watched: { readonly request: IcapRequest; readonly stall: SquidStall } | undefined;
  /** No further request is read. */
  #isClosing = false;
  #isStopping = false;

  constructor(peer: Peer, service: IcapService, limits: Limits) {
    this.#peer = peer;
    this.#service = service;
    this.#limits = limits;
  }

  async run(refusal?: string): Promise<void> {
    try {
      while (await this.#hasRequest()) await this.#answer(await this.#reader.request(), refusal);
    } catch (error) {
      // An answer that has begun can only be broken off, so that it is not taken for whole.
      if (this.#state === 'answering') this.#peer.destroy();
      else if (this.#state === 'reading' && !this.#peer.gone.aborted) this.#answerError(error);
    }
    this.#state = 'over';
    this.#peer.close({ linger: !this.#isStopping });
  }

  stop(): void {
    this.#isStopping = true;
    this.#isClosing = true;
    if (this.#state === 'over') this.#peer.close({ linger: false });
    else this.#peer.wake();
  }

  async #hasRequest(): Promise<boolean> {
    // One packet can hold hundreds of requests, and other clients get their turn between them.
    await nextTurn();
    await this.#flushed();
    this.#state = 'idle';
    this.#deadline = performance.now() + this.#limits.icapTimeoutMs;
    if (this.#isClosing || !(await this.#reader.hasRequest())) return false;
    this.#state = 'reading';
    this.#deadline = performance.now() + this.#limits.icapTimeoutMs;
    return true;
  }

  async #receive(): Promise<Buffer | undefined> {
    const deadline = Math.min(this.#deadline, performance.now() + this.#limits.icapTimeoutMs);
    let wakeAt = performance.now() + (this.#watched?.stall.patienceMs ?? Infinity);
    for (;;) {
      const bytes = this.#peer.read();
      if (bytes) return bytes === 'ended' ? undefined : bytes;
      if (this.#state === 'idle' && this.#isClosing) return undefined;
      if (this.#watched && performance.now() >= wakeAt) {
        const next = this.#watched.stall.next();
        if (next === 'head') this.#beginEcho(this.#watched.request);
        else this.#peer.send(...chunkOf(next));
        wakeAt = Infinity;
      }
      await (wakeAt < deadline
        ? this.#peer.wait(Math.max(1, wakeAt - performance.now()))
        : this.#peer.waitUntil(deadline));
    }
  }

  async #flushed(): Promise<void> {
    const deadline = performance.now() + this.#limits.icapTimeoutMs;
    while (this.#peer.isBackedUp) await this.#peer.waitUntil(deadline);
    this.#peer.gone.throwIfAborted();
  }

  async #answer(request: IcapRequest, refusal: string | undefined): Promise<void> {
    if (request.service !== SERVICE_NAME) throw new Refusal(404, 'not_found', `The service is named ${SERVICE_NAME}.`);
    this.#isClosing ||= refusal !== undefined || request.head.list('connection').includes('close');
    this.#deadline = performance.now() + MAX_BODY_MS;
    const body = new Body(request, this.#reader, () => this.#peer.send(CONTINUE));
    if (request.method === 'OPTIONS') return this.#answerOptions(body);
    this.#watched = body.stall && { request, stall: body.stall };
    const decision = refusal ? { stop: refusedFor(refusal) } : await this.#service.decide(request, body, this.#peer);
    this.#watched = undefined;
    try {
      if (decision.stop) await this.#answerStop(request, body, decision.stop);
      else await this.#answerPass(request, body, decision.spooled);
    } finally {
      await this.#service.discard(decision);
    }
  }

  async #answerOptions(body: Body): Promise<void> {
    for await (const _dropped of body.read());
    await this.#service.enginesLoaded();
    this.#begin(200, {
      Methods: 'RESPMOD, REQMOD',
      Service: `Sallyport ${VERSION}`,
      Allow: 204,
      Preview: PREVIEW_BYTES,
      'Transfer-Preview': '*',
      'X-Include': 'X-Client-IP',
      'Max-Connections': this.#limits.icapMaxConnections,
      'Options-TTL': OPTIONS_TTL_SECONDS,
      ...NO_BODY,
    });
  }

  async #answerStop(request: IcapRequest, body: Body, stop: Stop): Promise<void> {
    // The HTTP head has gone out, and all that is left is to break the transfer off.
    if (body.stall?.sentBytes !== undefined) return this.#peer.destroy();
    // c-icap's client loses a page that follows an unfinished preview, so others are asked for the rest.
    if (isFromSquid(request)) await body.dropPreview();
    this.#deadline = performance.now() + DRAIN_MS;
    try {
      for await (const _dropped of body.read()) if (performance.now() > this.#deadline) break;
    } catch (error) {
      if (!(error instanceof TimedOut)) throw error;
    }
    this.#isClosing ||= !body.hasEnded;
    const { head, page } = stopPage(stop);
    const fields = { ...threatFields(stop), Encapsulated: `res-hdr=0, res-body=${head.length}` };
    this.#begin(200, fields, head, ...chunkOf(page), LAST_CHUNK);
  }

  /** Only monitor mode passes a body that has not been read to its end. */
  async #answerPass(request: IcapRequest, body: Body, spooled: Spooled | undefined): Promise<void> {
    if (body.isInPreview || request.head.list('allow').includes('204')) {
      await body.dropPreview();
      for await (const _dropped of body.read());
      return this.#begin(204, NO_BODY);
    }
    const start = body.stall?.sentBytes;
    if (start === undefined) this.#beginEcho(request);
    if (!request.hasBody) return;
    const source = spooled?.source ?? { bytes: new Uint8Array() };
    const held = 'path' in source ? createReadStream(source.path, { start }) : [source.bytes.subarray(start)];
    for (const pieces of [held, body.read()]) {
      for await (const piece of pieces) {
        this.#peer.send(...chunkOf(piece));
        await this.#flushed();
      }
    }
    this.#peer.send(LAST_CHUNK);
  }

  #beginEcho(request: IcapRequest): void {
    const [kind, head] = request.method === 'REQMOD' ? ['req', request.requestHead] : ['res', request.responseHead];
    const sections = `${head ? `${kind}-hdr=0, ` : ''}${request.hasBody ? kind : 'null'}-body=${head?.length ?? 0}`;
    this.#begin(200, { Encapsulated: sections }, head ?? '');
  }

  #answerError(error: unknown): void {
    this.#isClosing = true;
    if (error instanceof TimedOut) this.#begin(408, NO_BODY);
    else
      this.#begin(error instanceof Refusal ? error.status : 500, {
        'X-Error': this.#service.reasonOf(error),
        ...NO_BODY,
      });
  }

  #begin(status: number, fields: Fields, ...rest: readonly (string | Uint8Array)[]): void {
    this.#state = 'answering';
    const common = { ISTag: this.#service.tag(), Connection: this.#isClosing ? 'close' : 'keep-alive' };
    this.#peer.send(icapHead(status, { ...common, ...fields }), ...rest);
  }
}
