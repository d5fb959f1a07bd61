import { type CodeBehaviour, findCodeBehaviours } from 'sallyport/formats';
import type { ActionList } from '../actions/action.js';
import { wordsOf } from '../words.js';

const FIRST_WORD_CHARACTERS = 40;

/** The dangerous code in a call's scripts. It counts only where the syntax shows that its first word is run. */
export function behavioursOf({ scripts, actions }: ActionList): CodeBehaviour[] {
  let running: Set<string> | undefined;
  return scripts.flatMap((script) =>
    findCodeBehaviours(script).filter(({ start, isInert }) => {
      running ??= new Set(
        actions.flatMap(({ origin, command, operation }) =>
          origin === 'call' ? [] : (command ? wordsOf(command.program) : operation).split(' '),
        ),
      );
      const [word = ''] = wordsOf(script.slice(start, start + FIRST_WORD_CHARACTERS)).split(' ');
      // `exec 5<>/dev/tcp/…` is a redirection, with no program of its own.
      return !isInert && running.has(word === 'dev' ? 'exec' : word);
    }),
  );
}
