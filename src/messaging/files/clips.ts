// The gallery. A preview is rendered when it is first asked for, and kept.
import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { LRUCache } from 'lru-cache';
import PQueue from 'p-queue';
import type { Principal } from '../../accounts/principal.js';
import { moveDurably } from '../../base/durable-file.js';
import { notFound, Refusal, unavailable } from '../../base/errors.js';
import { runOnce } from '../../base/processes/child.js';
import type { Confinement } from '../../base/processes/confinement.js';
import { MINUTE_MS } from '../../base/units.js';
import type { Spool } from '../../store/spool.js';
import type { EntityLookup } from '../entity-lookup.js';
import type { FileContents, Preview } from './file-contents.js';
import type { FileRecords, FileRow } from './file-records.js';
import type { RenderAnswer, RenderTask } from './render-process.js';

const RENDER_TIMEOUT_MS = 10 * MINUTE_MS;
const MAX_FREEZES = 3;
const RENDER_HEAP_MB = 1024;
const MAX_QUEUED_RENDERINGS = 200;
const MAX_REMEMBERED_FAILURES = 1000;

export interface ClipParts {
  readonly spool: Spool;
  readonly entityLookup: EntityLookup;
  readonly records: FileRecords;
  readonly contents: FileContents;
  readonly confinement: Confinement;
}

async function renderInChild(task: RenderTask, confinement: Confinement, signal: AbortSignal): Promise<RenderAnswer> {
  const { source, output } = task;
  // Only a file that exists can be granted.
  await writeFile(output, '', { mode: 0o600 });
  for (let freezes = 0; freezes < MAX_FREEZES; freezes++) {
    const outcome = await runOnce<RenderAnswer>('messaging/files/render-process.js', task, {
      confinement,
      grants: { read: 'path' in source ? [source.path] : [], write: [output] },
      serialization: 'advanced',
      nodeFlags: [`--max-old-space-size=${RENDER_HEAP_MB}`],
      isQuiet: true,
      timeoutMs: RENDER_TIMEOUT_MS,
      signal,
    });
    if ('answer' in outcome) return outcome.answer;
    if (!outcome.isFrozen) return { problem: 'it needs more time or memory than a rendering may take' };
  }
  throw unavailable('busy', 'The process that renders clips stopped answering.', 10);
}

export class Clips {
  readonly #parts: ClipParts;
  /** Posters have their own queue, so that a gallery does not wait for a long video. */
  readonly #queues = { video: new PQueue({ concurrency: 1 }), poster: new PQueue({ concurrency: 1 }) };
  /** By the preview's path, like `#failures`. */
  readonly #underWay = new Map<string, Promise<void>>();
  readonly #failures = new LRUCache<string, Refusal>({ max: MAX_REMEMBERED_FAILURES });
  readonly #stopping = new AbortController();

  constructor(parts: ClipParts) {
    this.#parts = parts;
  }

  /** A file that the caller may know of: any of the account's, or for an entity one that it sent. */
  visible(principal: Principal, id: string): FileRow {
    const file = this.#parts.records.get(principal.account.id, id);
    if (principal.entityId && file.source_no !== this.#parts.entityLookup.caller(principal).no) throw notFound('File');
    return file;
  }

  /** Throws a 404 unless it is a clip in the gallery. */
  inGallery(principal: Principal, id: string): FileRow {
    const file = this.visible(principal, id);
    if (file.kind !== 'clip') throw notFound('Clip');
    if (file.status !== 'available') throw new Refusal(404, 'not_found', `The clip is ${file.status}.`);
    return file;
  }

  /** Resolves to the path of the preview. */
  async preview(clip: FileRow, preview: Preview): Promise<string> {
    const { contents } = this.#parts;
    const path = contents.previewPath(clip.id, preview);
    if (existsSync(path)) return path;
    const failure = this.#failures.get(path);
    if (failure) throw failure;
    let rendering = this.#underWay.get(path);
    if (!rendering) {
      const queue = this.#queues[preview];
      if (queue.size >= MAX_QUEUED_RENDERINGS) throw unavailable('busy', 'Too many clips are being rendered.', 10);
      rendering = contents
        .use(clip.id, () => queue.add(() => this.#render(clip, preview, path)))
        .finally(() => this.#underWay.delete(path));
      this.#underWay.set(path, rendering);
    }
    await rendering;
    return path;
  }

  async stop(): Promise<void> {
    this.#stopping.abort(unavailable('shutting_down', 'The server is shutting down.'));
    await Promise.allSettled(this.#underWay.values());
  }

  async #render({ id, size, clip_type, fps }: FileRow, preview: Preview, path: string): Promise<void> {
    const { spool, contents, confinement } = this.#parts;
    const { signal } = this.#stopping;
    signal.throwIfAborted();
    const plain = await spool.take(contents.sealed.read(id), size);
    const output = spool.newPath();
    try {
      const task = { preview, type: clip_type ?? 'gif', fps, source: plain.source, output };
      const { problem, code } = await renderInChild(task, confinement, signal);
      if (code) throw Object.assign(new Error(problem), { code });
      if (problem === undefined) return await moveDurably(output, path);
      const failure = new Refusal(422, 'unrenderable', `The clip cannot be rendered: ${problem}.`);
      this.#failures.set(path, failure);
      throw failure;
    } finally {
      await Promise.all([spool.discard(plain), rm(output, { force: true })]);
    }
  }
}
