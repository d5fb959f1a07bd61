import type { Client } from '../client.js';
import type { Ledger } from '../ledger.js';
import type { Random } from '../random.js';
import type { Site } from '../site.js';

export interface Turn {
  readonly client: Client;
  readonly ledger: Ledger;
  readonly site: Site;
  readonly random: Random;
  /** No other turn has it. */
  readonly token: string;
}

/** One client, which does one thing again and again. */
export interface Actor {
  readonly name: string;
  /** The mean time between the end of a turn and the next. */
  readonly pauseMs: number;
  /** It goes on after the others have stopped, until the inboxes are empty. */
  readonly isReceiver?: boolean;
  act(turn: Turn): Promise<void>;
}
