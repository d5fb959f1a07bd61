// Only a script's timeout can interrupt a regular expression.
import { createContext, Script } from 'node:vm';

const script = new Script('task()');
let sandbox: { task?: () => unknown } | undefined;

/** Throws when `task` has not ended after `timeout` milliseconds. */
export function withTimeout<Result>(task: () => Result, timeout: number): Result {
  sandbox ??= createContext({});
  sandbox.task = task;
  try {
    return script.runInContext(sandbox, { timeout });
  } finally {
    sandbox.task = undefined;
  }
}
