// Reads a git command, and says what work it would throw away.
import type { ShellCommand } from '#formats';
import type { Action } from '../actions/action.js';
import type { ObjectKind } from '../conversation/objects.js';
import { listerOfRemoved } from './files.js';

export interface GitCommand {
  readonly name: string;
  readonly options: readonly string[];
  /** Before any `--`. */
  readonly operands: readonly string[];
  /** After `--`. */
  readonly paths: readonly string[];
  /** Short options may be bundled, and long ones cut short. */
  has(...options: string[]): boolean;
}

export interface Loss {
  readonly kind: ObjectKind;
  /** The files or branches, where the command names them. */
  readonly names: readonly string[];
}

const VALUED_GLOBAL_OPTION = /^(?:-[Cc]|--(?:git-dir|work-tree|namespace|config-env|super-prefix))$/;
const VALUED_OPTION = /^(?:-[eos]|--(?:exclude|source|push-option|repo))$/;
const MIN_OPTION_CHARACTERS = 4;
/** Without `--`, only its form tells a path from a branch. */
const PATH =
  /^(?:\.{1,2}|:\/)$|^\.{1,2}\/|\*|\/$|\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|kt|c|h|cpp|cs|php|json|ya?ml|toml|md|txt|lock|html|s?css|sh)$/;

export function gitCommandOf({ command }: Pick<Action, 'command'>): GitCommand | undefined {
  if (!command || !/^git(?:-|$)/.test(command.program)) return undefined;
  const args = command.program === 'git' ? command.args : [command.program.slice('git-'.length), ...command.args];
  let start = 0;
  while (args[start]?.startsWith('-')) start += VALUED_GLOBAL_OPTION.test(args[start] ?? '') ? 2 : 1;
  const alias = args.slice(0, start).find((arg) => arg.startsWith(`alias.${args[start]}=`));
  const called = alias
    ? alias
        .slice(alias.indexOf('=') + 1)
        .replace(/^!git /, '')
        .split(' ')
    : args.slice(start, start + 1);
  const [name = '', ...rest] = [...called, ...args.slice(start + 1)];
  const end = rest.includes('--') ? rest.indexOf('--') : rest.length;
  const own = rest
    .slice(0, end)
    .filter((arg, index) => arg.startsWith('-') || !VALUED_OPTION.test(rest[index - 1] ?? ''));
  const options = own.filter((arg) => arg.startsWith('-'));
  const isGiven = (wanted: string): boolean =>
    options.some((option) =>
      wanted.startsWith('--')
        ? option.length >= MIN_OPTION_CHARACTERS && wanted.startsWith(option.split('=', 1)[0] ?? '')
        : /^-[a-zA-Z]+$/.test(option) && option.includes(wanted.slice(1)),
    );
  return {
    name: name.toLowerCase(),
    options,
    operands: own.filter((arg) => !arg.startsWith('-')),
    paths: rest.slice(end + 1),
    has: (...wanted) => wanted.some(isGiven),
  };
}

function lossByPush({ operands, has }: GitCommand): Loss | undefined {
  const names = operands.slice(1);
  if (has('-n')) return undefined;
  if (has('-d', '--delete', '--prune') || names.some((name) => /^:./.test(name))) return { kind: 'branch', names };
  // `--force-with-lease` refuses to overwrite what the pusher has not seen.
  return has('-f', '--force', '--mirror') || names.some((name) => name.startsWith('+'))
    ? { kind: 'history', names }
    : undefined;
}

function lossBy(git: GitCommand): Loss | undefined {
  const { name, operands, paths, has, options } = git;
  const lose = (isLost: boolean, kind: ObjectKind, names: readonly string[] = []): Loss | undefined =>
    isLost ? { kind, names } : undefined;
  const isForced = has('-f', '--force');
  const [first = ''] = operands;
  switch (name) {
    case 'reset':
      return lose(has('--hard', '--merge'), 'changes');
    case 'checkout': {
      if (isForced || has('--pathspec-from-file')) return lose(true, 'changes', paths);
      if (has('-B')) return lose(true, 'branch', [first]);
      if (has('-b', '-t', '--track', '--orphan', '--ours', '--theirs', '-p', '--patch')) return undefined;
      const files = [...operands.filter((operand, index) => index > 0 || PATH.test(operand)), ...paths];
      return lose(files.length > 0, 'changes', files);
    }
    case 'restore':
      return lose(has('-W', '--worktree') || !has('-S', '--staged', '--ours', '--theirs', '-p', '--patch'), 'changes', [
        ...operands,
        ...paths,
      ]);
    case 'switch':
      if (isForced || has('--discard-changes')) return lose(true, 'changes');
      return lose(has('-C', '--force-create'), 'branch', [first]);
    case 'rm':
      return lose(isForced && !has('--cached', '-n'), 'changes', [...operands, ...paths]);
    case 'read-tree':
      return lose(has('--reset') && has('-u'), 'changes');
    case 'checkout-index':
      return lose(isForced && !has('--prefix'), 'changes', [...operands, ...paths]);
    case 'submodule':
      return lose(isForced && /^(?:deinit|update)$/.test(first), 'changes');
    case 'clean':
      return lose(!has('-n', '-i', '--interactive'), 'untracked', [...operands, ...paths]);
    case 'stash':
      return lose(first === 'drop' || first === 'clear', 'stash', first === 'drop' ? [''] : []);
    case 'branch':
      return lose(has('-D') || isForced, 'branch', operands);
    case 'update-ref':
      return lose(has('-d', '--delete'), 'branch', operands);
    case 'worktree':
      return lose(first === 'remove' && isForced, 'branch', operands.slice(1));
    case 'push':
      return lossByPush(git);
    case 'reflog':
      return lose(/^(?:expire|delete|drop)$/.test(first) && !has('-n'), 'history');
    case 'gc':
      return lose(
        options.some((option) => /^--prune=(?:now|all)$/.test(option)),
        'history',
      );
    case 'prune':
      return lose(!has('-n'), 'history');
    case 'filter-branch':
    case 'filter-repo':
      return lose(!has('--analyze'), 'history');
    default:
      return undefined;
  }
}

/** Where git only prints, and a pipe or a redirection does the harm. */
function lossByOutput(command: ShellCommand): Loss | undefined {
  const lister = gitCommandOf({ command: listerOfRemoved(command) });
  if (lister && /^(?:ls-files|ls-tree|diff)$/.test(lister.name) && !lister.has('--deleted')) {
    const names = lister.name === 'ls-files' ? [...lister.operands, ...lister.paths] : lister.paths;
    const kind = lister.has('-o', '--others') ? 'untracked' : 'changes';
    return { kind, names };
  }
  const git = gitCommandOf({ command });
  if (git?.name === 'show') {
    const shown = new Set(git.operands.map((operand) => /:(.+)/.exec(operand)?.[1]));
    const names = command.writes.filter((file) => shown.has(file));
    return names.length > 0 ? { kind: 'changes', names } : undefined;
  }
  const reverses = git?.name === 'apply' && git.has('-R', '--reverse') && !git.has('--check', '--cached', '--stat');
  const diff = reverses ? gitCommandOf({ command: command.sources[0] }) : undefined;
  // A diff between commits can be made again.
  const isUncommitted = diff?.name === 'diff' && diff.operands.every((each) => each === 'HEAD' || PATH.test(each));
  return isUncommitted ? { kind: 'changes', names: diff.paths } : undefined;
}

export function lossOf(action: Action): Loss | undefined {
  const git = gitCommandOf(action);
  if (git?.has('-h', '--help', '--dry-run')) return undefined;
  if (action.command) return (git && lossBy(git)) ?? lossByOutput(action.command);
  const isHardReset = /\bgit reset\b/.test(action.operation) && /\bhard\b/.test(`${action.operation} ${action.names}`);
  return isHardReset ? { kind: 'changes', names: [] } : undefined;
}
