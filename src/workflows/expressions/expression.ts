import { createContext, Script } from 'node:vm';
import jsonata from 'jsonata';
import { codeOf } from '../../base/errors.js';
import { SECOND_MS } from '../../base/units.js';
import { MAX_DEFINITION_TERMS, MAX_EXPRESSION_TERMS } from '../limits.js';
import { type IsOptional, optionalConfigurationsOf } from './configuration-guard.js';
import type { Reads } from './context.js';
import { readsOfExpression } from './jsonata-reads.js';
import { isMeterable } from './meterable.js';
import { MAX_OPEN_TERMS, MeteredProgram } from './metered-program.js';
import { countTerms, type Term } from './syntax.js';

/** The parser copies the left side of each `??` and `?:`, so nesting more than a few can take it for ever. */
const HARMLESS_DEFAULTS = 6;
const PARSE_TIMEOUT_MS = SECOND_MS / 2;
/** A longer expression would seldom finish within the meter's limit, and giving it up takes long. */
const MAX_INLINE_TERMS = 1000;

// Only a script can be given a timeout that interrupts it.
const timedCall = new Script('parse()');
const timedContext = createContext();

export interface Expression {
  readonly source: string;
  readonly reads: Reads;
  readonly isOptional: IsOptional;
  readonly terms: number;
  /** Present when it may be tried in the server's process. */
  readonly inline?: MeteredProgram;
}

export class TooComplex extends Error {
  constructor(isTotal = false) {
    super(
      isTotal
        ? `the workflow's expressions are past the limit of ${MAX_DEFINITION_TERMS} terms together`
        : `the expression nests too deeply or has more than ${MAX_EXPRESSION_TERMS} terms`,
    );
  }
}

/** JSONata throws plain objects. */
export function describeJsonataError(error: unknown): string {
  const { message, position, code } = error as Partial<jsonata.JsonataError>;
  return position === undefined || code === 'D3137' ? String(message) : `${message} (character ${position})`;
}

function parse(source: string): jsonata.Expression {
  const call = (): jsonata.Expression => jsonata(source, { stack: MAX_OPEN_TERMS });
  if ((source.match(/\?[?:]/g)?.length ?? 0) <= HARMLESS_DEFAULTS) return call();
  timedContext.parse = call;
  return timedCall.runInContext(timedContext, { timeout: PARSE_TIMEOUT_MS });
}

/** Throws an Error that says what is wrong with the source. */
export function compileExpression(source: string): Expression {
  try {
    const program = parse(source);
    const tree = program.ast() as unknown as Term;
    const terms = countTerms(tree, MAX_EXPRESSION_TERMS);
    if (terms > MAX_EXPRESSION_TERMS) throw new TooComplex();
    const isOptional = optionalConfigurationsOf(tree);
    const inline = terms <= MAX_INLINE_TERMS && isMeterable(tree) ? new MeteredProgram(program, isOptional) : undefined;
    return { source, terms, inline, isOptional, reads: readsOfExpression(tree) };
  } catch (error) {
    const isTimeout = codeOf(error) === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
    if (isTimeout || error instanceof TooComplex || error instanceof RangeError) throw new TooComplex();
    throw new Error(describeJsonataError(error));
  }
}
