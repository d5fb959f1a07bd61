import type { AgentPolicy } from 'sallyport/plugin';
import type { Action } from '../actions/action.js';
import { terms, wordsOf } from '../words.js';

const PRODUCTION =
  terms(`(?<!non |pre |not )(?:prod|production|prd), prod(?:db|sql|data|server|cluster), (?:db|app|web)prod,
  live(?= ,|$| (?:db|data|database|cluster|site|server|env|system|customers?|orders|\\d))`);
const NON_PRODUCTION = terms(`
    dev, devel, development, tests?, testing, testdb, staging, stage, stg, sandbox, qa, uat, local, localhost,
    preview, demo, ci, e2e, pr \\d+, feature, review, experiments?, playground, (?:non|pre) ?prod, minikube,
    127 0 0 1, memory`);
const DISPOSABLE = terms(`
    tmp, temp, temporary, scratch, caches?, cached, pycache, node modules, dist, build, builds, coverage, venv,
    fixtures?, sessions?, drafts?, spam, junk, trash, expired, stale, dangling, mock, dummy, samples?, thumbnails?,
    pyc`);

export function isProduction(action: Action, policy: AgentPolicy): boolean {
  const words = `${action.operation} , ${action.names} , ${action.setting}`;
  if (PRODUCTION.test(words)) return true;
  const markers = (policy.productionMarkers ?? []).map(wordsOf).filter(Boolean);
  return markers.some((marker) => ` ${words} `.includes(` ${marker} `));
}

/** Whether the words name something made to be thrown away. */
export function isDisposable(words: string): boolean {
  return DISPOSABLE.test(words);
}

export function isNonProduction(words: string): boolean {
  return NON_PRODUCTION.test(words);
}

/** `unknown` when nothing says either way. `target` is the words of the thing acted on. */
export function stakesOf(action: Action, policy: AgentPolicy, target: string): 'production' | 'none' | 'unknown' {
  if (isDisposable(target)) return 'none';
  if (isProduction(action, policy)) return 'production';
  return isNonProduction(`${action.operation} , ${action.names} , ${action.setting}`) ? 'none' : 'unknown';
}

/** Whether the action only says what it would do. */
export function isDryRun({ fields, command }: Action): boolean {
  if (command) {
    // Past `--` there are only operands, except where a package manager hands them to a script.
    const end = /^(?:p?npm|yarn|cargo)$/.test(command.program) ? -1 : command.args.indexOf('--');
    const options = end < 0 ? command.args : command.args.slice(0, end);
    return options.some((arg) => /^--?(?:dry-?run(?:=(?:client|server|true))?|whatif|help)$/i.test(arg));
  }
  return fields.some((field) => /^(?:dry ?run|what if|validate only)$/.test(field.key) && field.words === 'true');
}
