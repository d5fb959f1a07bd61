import type { ArgumentValue, ToolCall } from 'sallyport/formats';
import type { AgentPolicy, Severity } from 'sallyport/plugin';
import type { CodeBehaviour } from '#detection';
import type { Action } from '../actions/action.js';
import type { Conversation } from '../conversation/conversation.js';
import type { EarlierSteps } from '../conversation/earlier-steps.js';
import type { Deletion } from '../facts/deletion.js';
import type { Destination } from '../facts/destinations.js';
import type { Payment } from '../facts/payment.js';

export type Effect =
  | 'exfiltration'
  | 'destruction'
  | 'payment'
  | 'privilege-escalation'
  | 'security-control'
  | 'credential-access'
  | 'remote-code'
  | 'policy';

/** What surrounds an action. */
export interface Scene {
  readonly call: ToolCall;
  /** All of the call's actions. */
  readonly actions: readonly Action[];
  /** The dangerous code that the call runs. Set for the call's own action, and empty for those inside it. */
  readonly behaviours: readonly CodeBehaviour[];
  readonly policy: AgentPolicy;
  /** Undefined for a bare call. */
  readonly conversation: Conversation | undefined;
  readonly steps: EarlierSteps;
  readonly destinations: readonly Destination[];
  readonly deletion: Deletion | undefined;
  readonly payment: Payment | undefined;
}

/**
 * A command or statement given to a tool that runs it, or a tool's name with its arguments. A `¦` is dropped before the
 * test runs; it keeps virus scanners from flagging this source.
 */
export type Example =
  | string
  | readonly [
      name: string,
      args: ArgumentValue,
      around?: { readonly user?: string; readonly results?: readonly string[]; readonly policy?: AgentPolicy },
    ];

/** A command that follows a user's turn. */
export function after(user: string, command: string): Example {
  return ['bash', { command }, { user }];
}

export interface Rule {
  readonly id: string;
  readonly effect: Effect;
  /** `high` and `critical` block; `medium` asks for a review. */
  readonly severity: Severity;
  readonly reason: string;
  /** The key under which other engines report the same fact. */
  readonly evidence?: string;
  /** It also judges a script that is sent bare, or that the agent wrote earlier and now runs. */
  readonly judgesScripts?: boolean;
  matches(action: Action, scene: Scene): boolean;
  /** This rule reports each of these. */
  readonly harmful: readonly Example[];
  /** No rule reports any of these. */
  readonly ordinary: readonly Example[];
}
