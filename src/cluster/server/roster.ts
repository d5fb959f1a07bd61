// The workers that the server has heard from.
import { type Clock, toIso } from '../../base/clock.js';
import type { Logger } from '../../base/log.js';
import { MINUTE_MS } from '../../base/units.js';
import type { Heartbeat } from '../protocol.js';
import type { WorkerStatus } from '../status.js';
import { SendWindow } from './send-window.js';

const MAX_WORKERS = 1000;
const LISTED_AFTER_LEAVING_MS = 10 * MINUTE_MS;

interface Member {
  readonly window: SendWindow;
  heartbeat: Heartbeat;
  isLost: boolean;
  silentMs: number;
  lastSeenAt: number;
  /** Another of its name has appeared since it last spoke. */
  hasSuccessor: boolean;
  scanned: number;
  failed: number;
}

const hasLeft = ({ isLost, heartbeat }: Member): boolean => isLost || heartbeat.state === 'stopped';

const takes = ({ isLost, heartbeat }: Member, manifest: string | undefined): boolean =>
  !isLost && heartbeat.state === 'ready' && heartbeat.edition === manifest;

export class Roster {
  readonly #members = new Map<string, Member>();
  readonly #timeoutMs: number;
  readonly #clock: Clock;
  readonly #log: Logger;

  constructor(timeoutMs: number, clock: Clock, log: Logger) {
    this.#timeoutMs = timeoutMs;
    this.#clock = clock;
    this.#log = log;
  }

  hear(heartbeat: Heartbeat): void {
    const { id, name: worker, state, reason, edition: manifest, threads } = heartbeat;
    const known = this.#members.get(id);
    if (!known) this.#makeRoomFor(worker);
    const before = known?.isLost ? undefined : known?.heartbeat;
    if (before?.state !== state || before.reason !== reason || before.edition !== manifest) {
      const level = state === 'mismatched' ? 'warn' : 'info';
      this.#log[level]({ worker, threads, manifest, reason }, `a worker is ${state}`);
    }
    const now = { heartbeat, isLost: false, hasSuccessor: false, silentMs: 0, lastSeenAt: this.#clock() };
    this.#members.set(id, { scanned: 0, failed: 0, window: new SendWindow(id, threads), ...known, ...now });
  }

  age(elapsedMs: number): void {
    for (const [id, member] of this.#members) {
      member.silentMs += elapsedMs;
      if (member.silentMs > this.#timeoutMs + LISTED_AFTER_LEAVING_MS) this.#members.delete(id);
      if (member.silentMs > this.#timeoutMs) this.lose(id);
    }
  }

  /** Until its next heartbeat. */
  lose(id: string): void {
    const member = this.#members.get(id);
    if (!member || hasLeft(member)) return;
    member.isLost = true;
    this.#log.warn({ worker: member.heartbeat.name }, 'a worker is lost');
  }

  /** Without a broker none can be reached, and each has to be heard anew. */
  loseAll(): void {
    for (const member of this.#members.values()) member.isLost ||= !hasLeft(member);
  }

  nameOf(id: string): string | undefined {
    return this.#members.get(id)?.heartbeat.name;
  }

  count(id: string, ending: 'scanned' | 'failed'): void {
    const member = this.#members.get(id);
    if (member) member[ending]++;
  }

  /** The threads that take scans of this manifest. */
  threadsFor(manifest: string | undefined): number {
    let threads = 0;
    for (const member of this.#members.values()) if (takes(member, manifest)) threads += member.heartbeat.threads;
    return manifest === undefined ? 0 : threads;
  }

  /** Of the workers that take scans of this manifest and have been heard of late, the least loaded that `fits`. */
  leastLoaded(manifest: string, maxSilentMs: number, fits: (window: SendWindow) => boolean): SendWindow | undefined {
    let best: SendWindow | undefined;
    for (const member of this.#members.values()) {
      const { window, silentMs } = member;
      if (!takes(member, manifest) || silentMs > maxSilentMs || !fits(window)) continue;
      if (!best || window.load < best.load) best = window;
    }
    return best;
  }

  list(manifest: string | undefined): WorkerStatus[] {
    const listed = [...this.#members.values()].filter((member) => !(member.hasSuccessor && hasLeft(member)));
    return listed.map((member) => {
      const { scans, state, ...facts } = member.heartbeat;
      const isBehind = state === 'ready' && facts.edition !== manifest;
      return {
        ...facts,
        state: member.isLost ? 'lost' : isBehind ? 'loading' : state,
        running: hasLeft(member) ? 0 : scans.length,
        scanned: member.scanned,
        failed: member.failed,
        lastSeenAt: toIso(member.lastSeenAt),
      };
    });
  }

  /** A worker that starts again takes the place of its former self, which may not have been missed yet. */
  #makeRoomFor(name: string): void {
    for (const [id, member] of this.#members) {
      member.hasSuccessor ||= member.heartbeat.name === name;
      const isInTheWay = member.hasSuccessor || this.#members.size >= MAX_WORKERS;
      if (isInTheWay && hasLeft(member)) this.#members.delete(id);
    }
    if (this.#members.size >= MAX_WORKERS) throw new Error(`the server has ${MAX_WORKERS} workers already`);
  }
}
