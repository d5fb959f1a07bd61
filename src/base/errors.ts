export interface RefusalOptions {
  /** Further fields of the error's body. */
  readonly fields?: Readonly<Record<string, unknown>>;
  readonly retryAfterSeconds?: number;
  readonly cause?: unknown;
}

/** A request that we will not serve, with a message that is safe to show to whoever made it. */
export class Refusal extends Error {
  readonly status: number;
  readonly code: string;
  readonly fields: Readonly<Record<string, unknown>>;
  readonly retryAfterSeconds: number | undefined;

  constructor(status: number, code: string, message: string, options: RefusalOptions = {}) {
    super(message, { cause: options.cause });
    this.name = 'Refusal';
    this.status = status;
    this.code = code;
    this.fields = options.fields ?? {};
    this.retryAfterSeconds = options.retryAfterSeconds;
  }
}

export const invalid = (message: string): Refusal => new Refusal(400, 'invalid_request', message);
export const forbidden = (message: string): Refusal => new Refusal(403, 'forbidden', message);
export const notFound = (what: string): Refusal => new Refusal(404, 'not_found', `${what} not found`);
export const conflict = (message: string): Refusal => new Refusal(409, 'conflict', message);
export const tooLarge = (message: string): Refusal => new Refusal(413, 'too_large', message);

export const unavailable = (code: string, message: string, retryAfterSeconds = 1): Refusal =>
  new Refusal(503, code, message, { retryAfterSeconds });

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The `code` of a Node or SQLite error. */
export const codeOf = (error: unknown): string | undefined => (error as { code?: string } | undefined)?.code;
