// The contract between the engine and a type of node.
import type { z } from 'zod';
import type { Account } from '../../accounts/principal.js';
import type { DeviceActions, Origin } from '../../messaging/events.js';
import type { OutboundClient } from '../../outbound/client.js';
import type { Profiles } from '../../scans/profiles.js';
import type { Scanner } from '../../scans/scanner.js';
import type { AwsClients } from '../connectors/aws-clients.js';
import type { Reads } from '../expressions/context.js';
import type { Expression } from '../expressions/expression.js';
import type { Escape, Template } from '../expressions/template.js';
import type { JsonValue } from '../json-value.js';
import type { EdgeDefinition, NodeDefinition } from '../model/definition.js';
import type { Graph } from '../model/graph.js';
import type { Configurations } from '../resources/configurations.js';
import type { Connections } from '../resources/connections.js';
import type { Functions } from '../resources/functions.js';
import type { Vault } from '../resources/vault.js';
import type { Stop } from '../stop.js';

export const CATEGORIES = ['logic', 'flow', 'devices', 'scanning', 'connectors'] as const;

export interface NodeServices {
  readonly vault: Vault;
  readonly connections: Connections;
  readonly configurations: Configurations;
  readonly functions: Functions;
  readonly devices: DeviceActions;
  readonly scanner: Scanner;
  readonly profiles: Profiles;
  readonly outbound: OutboundClient;
  readonly aws: AwsClients;
}

/** One attempt at one execution of a node. */
export interface Step {
  readonly account: Account;
  readonly runId: string;
  readonly origin: Origin;
  readonly services: NodeServices;
  /** Stops at the node's timeout, and when its branch or its run is stopped. */
  readonly stop: Stop;
  readonly signal: AbortSignal;
  /** The same on every attempt, and after a restart. */
  readonly idempotencyKey: string;
  /** What this step kept before a restart. */
  readonly memo: unknown;
  keep(value: unknown): void;
  /** As `keep`, inside a write of somebody else's. Only for `external` nodes. */
  keepInWrite(value: unknown): void;
  /** Runs `work` inside a write, exactly once: after a restart, its result is returned without it. */
  once<Result>(work: () => Result): Promise<Result>;
  /** Adds to what the run shows as the step's input. `evaluate` and `runPython` add the data that they read. */
  showInput(values: object): void;
  /** The value is shared, and must not be changed. */
  evaluate(expression: Expression): Promise<unknown>;
  render(template: Template): Promise<unknown>;
  runPython(code: string, reads: Reads): Promise<JsonValue>;
  /** Until `ms` after the step first began. */
  sleep(ms: number): Promise<void>;
  runBody(body: Graph<CompiledNode>, item: unknown, index: number): Promise<JsonValue>;
  callFlow(workflowId: string, input: unknown): Promise<JsonValue>;
  notice(text: string): void;
}

/** Resolves to the node's output: any JSON value, or a `JsonValue`. */
export type Action = (step: Step) => Promise<unknown>;

export interface CompiledNode {
  readonly id: string;
  readonly type: NodeType;
  readonly action: Action;
  /** Absent on a node that may wait for as long as the run lasts. */
  readonly timeoutMs: number | undefined;
  readonly attempts: number;
}

/** Each method reports what is wrong under the node's id and the field's name. */
export interface NodeCompiler {
  expression(field: string, source: string): Expression;
  template(field: string, value: unknown, escapeValue?: Escape): Template;
  body(nodes: readonly NodeDefinition[], edges: readonly EdgeDefinition[]): Graph<CompiledNode>;
  /** The lesser of the two, with a notice if that is the ceiling. */
  cap(field: string, value: number, ceiling: number): number;
  /** Gives what the snippet reads. */
  snippet(field: string, code: string): Reads;
}

export interface NodeType<Config = unknown> {
  readonly type: string;
  readonly category: (typeof CATEGORIES)[number];
  readonly summary: string;
  /**
   * `internal` changes nothing, or only through `once`. `external` starts only when all before it is on disk.
   * `waiting` holds no slot and has no default timeout.
   */
  readonly kind: 'internal' | 'external' | 'waiting';
  readonly config: z.ZodType<Config>;
  /** What its edges' `when` may be, besides `error`. */
  readonly branches?: readonly string[] | 'any';
  readonly isRetryable?: boolean;
  branchOf?(output: unknown): string;
  compile(config: Config, compiler: NodeCompiler): Action;
}

/** Returns `type` unchanged; it exists so that the config's type is inferred from its schema. */
export const defineNode = <Config>(type: NodeType<Config>): NodeType => type as NodeType;
