import { type CodeBehaviour, findCodeBehaviours } from '#detection';
import type { Action, ActionList } from '../actions/action.js';
import { wordsOf } from '../words.js';

const MAX_OPENING_CHARACTERS = 100;

function namesRunBy({ origin, command, operation }: Action): string[] {
  return origin === 'call' ? [] : (command ? wordsOf(command.program) : operation).split(' ');
}

/** The dangerous code in a call's scripts. It counts only where the syntax shows that its opening is run. */
export function behavioursOf({ scripts, actions }: ActionList): CodeBehaviour[] {
  let running: Set<string> | undefined;
  return scripts.flatMap((script) =>
    findCodeBehaviours(script).filter(({ start, isInert }) => {
      running ??= new Set(actions.flatMap(namesRunBy));
      const [first = '', second = ''] = wordsOf(script.slice(start, start + MAX_OPENING_CHARACTERS)).split(' ');
      // A redirection to `/dev/tcp` has no program of its own, and `exec(…)` is known by the call inside it.
      const opening = first === 'dev' ? 'exec' : script.startsWith('exec(', start) ? second : first;
      return !isInert && running.has(opening);
    }),
  );
}
