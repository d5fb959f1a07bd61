import type { Message } from './message.js';

/** A client's request, from its arrival until it is answered or cancelled. */
export class Exchange {
  readonly #controller = new AbortController();
  /** Aborts when the exchange is over, for whatever reason. */
  readonly signal: AbortSignal = this.#controller.signal;
  /** `sent` while the server owes its answer. */
  stage: 'held' | 'sent' | 'answered' = 'held';

  constructor(
    readonly request: Message,
    private readonly onEnd: (response?: Message) => void,
  ) {}

  /** Only the first call counts. A cancelled request gets no response. */
  end(response?: Message): void {
    if (this.signal.aborted) return;
    this.#controller.abort();
    this.onEnd(
      response && response.key !== this.request.key ? response.with('id', this.request.id as string) : response,
    );
  }
}
