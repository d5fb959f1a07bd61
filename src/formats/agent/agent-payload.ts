/** A range of UTF-16 code units in the content's text; `end` is exclusive. */
export interface AgentSpan {
  readonly start: number;
  readonly end: number;
}

export type ArgumentValue =
  string | number | boolean | null | readonly ArgumentValue[] | { readonly [key: string]: ArgumentValue };

/**
 * Who is speaking. A document or search result that is attached to a message is a `tool_result`, since the sender
 * did not write it. `data` is a string outside any message, call, result or definition.
 */
export type AgentRole = 'system' | 'user' | 'assistant' | 'tool_result' | 'tool_call' | 'tool_definition' | 'data';

/** One string of an agent's traffic. */
export interface AgentPart {
  readonly role: AgentRole;
  /** With its escapes undone, so it can be shorter than `span`. */
  readonly text: string;
  readonly span: AgentSpan;
}

export interface ToolCall {
  readonly name: string;
  /** Decoded, where the format carries them as JSON in a string. A tool that takes free text has a string here. */
  readonly arguments: ArgumentValue;
  /** The arguments are cut short, malformed or nested too deeply; `arguments` holds what could be read. */
  readonly isDamaged: boolean;
  /** The message that holds the call; `data` when it stands alone or in plain text. */
  readonly within: AgentRole;
  readonly span: AgentSpan;
}

export interface AgentPayload {
  /** What the text appears to be. A conversation takes the kind of its last turn, and prose is `user`. */
  readonly kind: 'user' | 'tool_result' | 'tool_call' | 'tool_definition';
  /** Whether the whole text is one or more JSON values or a call, with no prose around. */
  readonly isStructured: boolean;
  /** Some JSON or a stream in the text is malformed or cut short, so a call may be missing from `calls`. */
  readonly isDamaged: boolean;
  /** The strings of the agent traffic in the text, in order. Empty for prose and for ordinary JSON. */
  readonly parts: readonly AgentPart[];
  readonly calls: readonly ToolCall[];
}

/** What the readers of one text fill in. */
export interface Traffic {
  parts: AgentPart[];
  calls: ToolCall[];
  isDamaged: boolean;
  /** Where the first value, turn or block of an unknown shape begins. */
  unknownAt?: number;
}
