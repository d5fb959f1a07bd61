// Hands a text to the reader of its language, and likewise each text that it runs: SQL in Python in a shell script.
import type { ActionList, Language } from './action.js';
import { addCodeActions } from './from-code.js';
import { addShellActions } from './from-shell.js';
import { addSqlActions } from './from-sql.js';

/** How often a script may run code that runs a script. */
const MAX_LANGUAGE_DEPTH = 4;

export function addScriptActions(list: ActionList, language: Language, text: string, setting: string, depth = 0): void {
  if (language === 'sql') {
    addSqlActions(list, text, setting);
    return;
  }
  const addActions = language === 'shell' ? addShellActions : addCodeActions;
  addActions(list, {
    text,
    setting,
    isTooDeep: depth > MAX_LANGUAGE_DEPTH,
    addEmbedded: (...embedded) => addScriptActions(list, ...embedded, depth + 1),
  });
}
