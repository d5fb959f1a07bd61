// What a connection's server has said of its tools, and which of them are hidden or have changed.
import { isDeepStrictEqual } from 'node:util';
import type { JsonObject } from '../context.js';
import { objectAt } from './message.js';

const MAX_TOOLS = 10_000;

interface Tool {
  /** The first definition that passed, or the last that a person approved. */
  trusted?: JsonObject;
  current?: JsonObject;
  /** Why it is hidden. */
  hidden?: string;
}

export class ToolCatalogue {
  readonly #tools = new Map<unknown, Tool>();

  #entry(name: unknown): Tool {
    const tool = this.#tools.get(name) ?? {};
    if (!this.#tools.has(name) && this.#tools.size >= MAX_TOOLS) {
      throw new Error(`The server lists more than ${MAX_TOOLS} tools.`);
    }
    this.#tools.set(name, tool);
    return tool;
  }

  /** Tells whether the definition differs from the one that was listed last. */
  note({ _meta, ...definition }: JsonObject, hidden?: string): boolean {
    const tool = this.#entry(definition.name);
    const differs = tool.current !== undefined && !isDeepStrictEqual(tool.current, definition);
    Object.assign(tool, { current: definition, hidden });
    if (!hidden) tool.trusted ??= definition;
    return differs;
  }

  whyHidden(name: unknown): string | undefined {
    return this.#tools.get(name)?.hidden;
  }

  /** If the tool has changed, gives the function that accepts it as it is now. */
  changeOf(name: unknown): (() => void) | undefined {
    const tool = this.#tools.get(name);
    if (!tool || isDeepStrictEqual(tool.trusted, tool.current)) return undefined;
    const { current } = tool;
    return () => {
      tool.trusted = current;
    };
  }

  schemaOf(name: unknown): JsonObject {
    return objectAt(this.#tools.get(name)?.current ?? {}, 'inputSchema');
  }
}
