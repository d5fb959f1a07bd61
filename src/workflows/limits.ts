// The engine's ceilings. They hold on every plan; what a plan decides is in accounts/plan-limits.ts.
import { DAY_MS, HOUR_MS, KB, MB, MINUTE_MS, SECOND_MS } from '../base/units.js';

export const MAX_RUN_MS = 10 * MINUTE_MS;
export const DEFAULT_NODE_TIMEOUT_MS = 30 * SECOND_MS;
export const MAX_NODE_TIMEOUT_MS = 5 * MINUTE_MS;
export const MAX_ATTEMPTS = 5;

export const MAX_NODES = 1000;
export const MAX_EDGES = 2000;
export const MAX_GRAPH_DEPTH = 100;
export const MAX_OUTGOING_EDGES = 50;
export const MAX_DEFINITION_BYTES = 4 * MB;
export const MAX_SOURCE_CHARS = 64 * KB;
/** Parts of the syntax tree, in one expression and in all of a definition's. */
export const MAX_EXPRESSION_TERMS = 20_000;
export const MAX_DEFINITION_TERMS = 200_000;

export const DEFAULT_LOOP_ITEMS = 1000;
export const MAX_LOOP_ITEMS = 10_000;
export const MAX_LOOP_CONCURRENCY = 50;
export const MAX_EXECUTIONS_PER_NODE = 100;
/** These two count a run together with its sub-flows. */
export const MAX_EXECUTIONS_PER_RUN = 1_000_000;
export const MAX_OPEN_STEPS = 10_000;
export const MAX_CALL_DEPTH = 10;

export const MAX_INPUT_BYTES = 10 * MB;
export const MAX_STEP_OUTPUT_BYTES = 10 * MB;
export const MAX_RUN_OUTPUT_BYTES = 100 * MB;
/** The inputs, outputs and loops' lists that a run and its sub-flows keep in memory at one time. */
export const MAX_HELD_BYTES = 256 * MB;
/** Of what is kept to show steps' inputs. */
export const MAX_STEP_INPUT_CHARS = 16 * KB;
export const MAX_RUN_STEP_INPUT_CHARS = 16 * MB;
export const MAX_JSON_DEPTH = 20;
export const MAX_ERROR_CHARS = 2000;
export const MAX_NOTICES = 100;
/** The resident memory of the process that runs one expression or snippet. */
export const MAX_SANDBOX_BYTES = 512 * MB;

export const MAX_WORKFLOWS_PER_EVENT = 50;
/** Workflows that may start one another in a row through events. */
export const MAX_CHAIN_LENGTH = 20;
export const MAX_QUEUED = 10_000;
export const MAX_QUEUED_PER_ACCOUNT = 500;
export const QUEUE_TTL_MS = HOUR_MS;
export const MAX_RETRY_FOR_MS = DAY_MS;

/** Started runs and their data are held in memory. Past either limit, further runs stay in the queue. */
export const MAX_LIVE_PER_ACCOUNT = { runs: 5000, bytes: 256 * MB };
export const MAX_LIVE = { runs: 20_000, bytes: 768 * MB };

export const CONNECTOR_READ_TIMEOUT_MS = 30 * SECOND_MS;
export const AWS_RETRIES = 2;
