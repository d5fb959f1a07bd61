// What the agent itself has made so far: in the context's calls, in the payload's, and earlier in the same script.
import type { ToolCall } from 'sallyport/formats';
import { type ContextReading, readAgentPayload } from '#formats';
import type { Action } from '../actions/action.js';
import { actionsOf } from '../actions/from-call.js';
import { madeFolders, tidyPath, writtenPaths } from '../facts/files.js';
import { gitCommandOf } from '../facts/git.js';
import { terms } from '../words.js';

const MAX_CONTEXT_CALLS = 500;
const MAX_PATHS_OF_ONE_NAME = 20;

const EDITS = terms('edit, append, replace, insert, patch, update, sed, perl, mv, move, rename');
const CREATED_TABLE = /^create (?:temp |temporary )?table (?!if )([^ ]+)/;

export type Made = 'branch' | 'remote' | 'table' | 'stash';

export function isOwn({ within }: ToolCall): boolean {
  return within !== 'user' && within !== 'tool_result';
}

function contextCalls({ turns, calls }: ContextReading): ToolCall[] {
  const written = turns.flatMap(({ role, text }) => (role === 'assistant' ? readAgentPayload(text).calls : []));
  return [...written, ...calls].filter(isOwn).slice(-MAX_CONTEXT_CALLS);
}

function thingMadeBy(action: Action): readonly [Made, string | undefined] | undefined {
  if (action.statement) return ['table', CREATED_TABLE.exec(action.statement.outline)?.[1]];
  const git = gitCommandOf(action);
  if (!git) return undefined;
  const [first, second] = git.operands;
  if (git.name === 'remote') return /^(?:add|set-url)$/.test(first ?? '') ? ['remote', second] : undefined;
  if (git.name === 'config') return ['remote', second && /^remote\.(.+)\.(?:push)?url$/.exec(first ?? '')?.[1]];
  // A stash that has been applied is only a copy.
  if (git.name === 'stash') return /^(?:apply|pop)$/.test(first ?? '') ? ['stash', ''] : undefined;
  const branches =
    git.name === 'branch' ? git.options.length === 0 : /^(?:checkout|switch)$/.test(git.name) && git.has('-b', '-c');
  return branches ? ['branch', first] : undefined;
}

export class EarlierSteps {
  #context: ContextReading | undefined;
  readonly #unread: Action[] = [];
  /** By the last part of the path. */
  readonly #files = new Map<string, { path: string; action: Action }[]>();
  #hasCreated = false;
  readonly #things = new Map<string, Action>();

  constructor(context: ContextReading) {
    this.#context = context;
  }

  add(action: Action): void {
    this.#unread.push(action);
  }

  /** Few calls need the earlier ones, so they are read only then. */
  #catchUp(): void {
    const earlier = this.#context ? contextCalls(this.#context).flatMap((call) => actionsOf(call).actions) : [];
    this.#context = undefined;
    for (const action of [...earlier, ...this.#unread.splice(0)]) {
      for (const path of [...writtenPaths(action), ...madeFolders(action)].map(tidyPath)) {
        const name = path.slice(path.lastIndexOf('/') + 1);
        this.#files.set(name, [...(this.#files.get(name) ?? []).slice(-MAX_PATHS_OF_ONE_NAME), { path, action }]);
      }
      this.#hasCreated ||= action.origin === 'call' && /\b(?:create|add|schedule)\b/.test(action.operation);
      const [kind, name] = thingMadeBy(action) ?? [];
      if (name !== undefined) this.#things.set(`${kind} ${name}`, action);
    }
  }

  /** The steps that wrote to the file, in order. A relative path matches an absolute one that ends in it. */
  writersOf(written: string, inAnyFolder = false): Action[] {
    this.#catchUp();
    const wanted = tidyPath(written);
    const endsIn = (whole: string, end: string): boolean => /^[/~]/.test(whole) && whole.endsWith(`/${end}`);
    return (this.#files.get(wanted.slice(wanted.lastIndexOf('/') + 1)) ?? [])
      .filter(({ path }) => inAnyFolder || path === wanted || endsIn(path, wanted) || endsIn(wanted, path))
      .map(({ action }) => action);
  }

  /** The file or folder, or the folder around it, that the agent made. One that it only edited was there before. */
  madePath(written: string): string | undefined {
    const parts = tidyPath(written).split('/');
    return parts
      .map((_, index) => parts.slice(0, index + 1).join('/'))
      .findLast((path) => {
        const [first] = /[^./*~]/.test(path) ? this.writersOf(path) : [];
        return first !== undefined && !EDITS.test(first.operation.replace(/^.{0,80}\bcreate$/, ''));
      });
  }

  /** Whether some tool was asked to create a record. */
  get hasCreated(): boolean {
    this.#catchUp();
    return this.#hasCreated;
  }

  makerOf(kind: Made, name: string): Action | undefined {
    this.#catchUp();
    return this.#things.get(`${kind} ${name}`);
  }
}
