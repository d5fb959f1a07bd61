import { createContext, Script } from 'node:vm';
import jsonata from 'jsonata';
import { codeOf } from '../../base/errors.js';
import { SECOND_MS } from '../../base/units.js';
import { MAX_DEFINITION_TERMS, MAX_EXPRESSION_TERMS } from '../limits.js';
import { guardConfigurations, type IsOptional, optionalConfigurationsOf } from './configuration-guard.js';
import { type Context, type Reads, weightOfText } from './context.js';
import { readsOfExpression } from './jsonata-reads.js';
import { isLinear } from './linear.js';
import { countTerms, type Term } from './syntax.js';

/** The parser copies the left side of each `??` and `?:`, so nesting more than a few can take it for ever. */
const HARMLESS_DEFAULTS = 6;
const PARSE_TIMEOUT_MS = SECOND_MS / 2;

// Only a script can be given a timeout that interrupts it.
const timedCall = new Script('parse()');
const timedContext = createContext();

interface Program {
  evaluate(context: Context): Promise<unknown>;
}

export interface Expression {
  readonly source: string;
  readonly reads: Reads;
  readonly isOptional: IsOptional;
  readonly terms: number;
  /** Present when the expression is linear: its cost is at most `weight` times the weight of what it reads. */
  readonly inline?: { readonly program: Program; readonly weight: number };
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
  if ((source.match(/\?[?:]/g)?.length ?? 0) <= HARMLESS_DEFAULTS) return jsonata(source);
  timedContext.parse = (): jsonata.Expression => jsonata(source);
  return timedCall.runInContext(timedContext, { timeout: PARSE_TIMEOUT_MS });
}

/** A result must not depend on where it was computed, and only JSON leaves the child process: `1/0` is null. */
function givingJson(program: Program, isOptional: IsOptional): Program {
  return {
    async evaluate(context): Promise<unknown> {
      const json = JSON.stringify(await program.evaluate(guardConfigurations(context, isOptional)));
      return json === undefined ? undefined : JSON.parse(json);
    },
  };
}

/** Throws an Error that says what is wrong with the source. */
export function compileExpression(source: string): Expression {
  try {
    const program = parse(source);
    const tree = program.ast() as unknown as Term;
    const terms = countTerms(tree, MAX_EXPRESSION_TERMS);
    if (terms > MAX_EXPRESSION_TERMS) throw new TooComplex();
    const isOptional = optionalConfigurationsOf(tree);
    const inline = isLinear(tree)
      ? { program: givingJson(program, isOptional), weight: terms + weightOfText(source) }
      : undefined;
    return { source, terms, inline, isOptional, reads: readsOfExpression(tree) };
  } catch (error) {
    const isTimeout = codeOf(error) === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
    if (isTimeout || error instanceof TooComplex || error instanceof RangeError) throw new TooComplex();
    throw new Error(describeJsonataError(error));
  }
}
