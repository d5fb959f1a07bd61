// Decides whether a JSONata expression is cheap enough to run in the server's process, where it cannot be killed.
import { childrenOf, hasOnly, type Term, variableName } from './syntax.js';

/** Functions whose time and result are at most proportional to their arguments, and that call nothing. */
const LINEAR_FUNCTIONS = new Set(
  `abs average boolean ceil count error exists floor keys length lowercase max millis min not now number power random
   round sqrt string substring sum type uppercase`.split(/\s+/),
);

const LINEAR_OPERATORS = new Set('+ - * / % = != < <= > >= & in and or'.split(' '));

const isPlainStep = (step: Term): boolean =>
  step.type === 'name' &&
  hasOnly(step, 'stages') &&
  (step.stages ?? []).every(({ type, expr }) => type === 'filter' && expr?.type === 'number' && hasOnly(expr));

/**
 * Whether every term is evaluated at most once, at a cost proportional to the data: no loop, range, pattern, variable
 * or function of the user's. Whatever this list does not know is not linear.
 */
export function isLinear(term: Term, becomesText = false): boolean {
  const childrenAreLinear = (areText = becomesText): boolean =>
    childrenOf(term).every((child) => child === term.procedure || isLinear(child, areText));
  if (Array.isArray(term)) return childrenAreLinear();
  switch (term.type) {
    case 'string':
    case 'number':
    case 'value':
      return hasOnly(term);
    case 'path':
      return hasOnly(term, 'steps') && (term.steps ?? []).every(isPlainStep);
    case 'binary':
      return (
        LINEAR_OPERATORS.has(String(term.value)) &&
        hasOnly(term, 'lhs', 'rhs') &&
        childrenAreLinear(becomesText || term.value === '&')
      );
    case 'unary':
      // Text within a structure within text doubles its escapes at every level.
      return (
        (term.value === '-' || ((term.value === '[' || term.value === '{') && !becomesText)) &&
        hasOnly(term, 'expression', 'expressions', 'lhs') &&
        childrenAreLinear()
      );
    case 'condition':
      return hasOnly(term, 'condition', 'then', 'else') && childrenAreLinear();
    case 'block':
      return hasOnly(term, 'expressions') && childrenAreLinear();
    case 'function': {
      const name = variableName(term.procedure) ?? '';
      // With an argument, $now formats by a picture of any width.
      if (!LINEAR_FUNCTIONS.has(name) || (name === 'now' && term.arguments?.length)) return false;
      return hasOnly(term, 'name', 'arguments', 'procedure') && childrenAreLinear(becomesText || name === 'string');
    }
    default:
      return false;
  }
}
