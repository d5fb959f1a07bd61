import { existsSync } from 'node:fs';
import { invalid, messageOf } from '../base/errors.js';

/**
 * A running server opens a command's paths itself, as its own user and maybe with a /tmp of its own. This handler
 * tells the operator so, when the server says that a file which is plainly there does not exist.
 */
export const explainUnseen =
  (paths: readonly string[]) =>
  (error: unknown): never => {
    const unseen = paths.find((path) => messageOf(error) === `${path} does not exist.` && existsSync(path));
    if (!unseen) throw error;
    throw invalid(
      `The running server cannot see ${unseen}. Put it where the server's user can read it, such as /srv: ` +
        'the systemd unit hides /tmp, /var/tmp and home folders.',
    );
  };
