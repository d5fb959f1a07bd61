import { vi } from 'vitest';

export interface Answer {
  status: number;
  headers: Headers;
  text: string;
  /** The parsed body, when it is JSON. */
  body: any;
}

interface UploadOptions {
  name?: string;
  type?: string;
  query?: string;
  fields?: Record<string, string>;
  headers?: Record<string, string>;
}

/** Polls until `probe` returns something truthy, and returns that. The limit only catches a hang. */
export function eventually<Value>(probe: () => Value | Promise<Value>) {
  return vi.waitUntil(probe, { timeout: 100_000, interval: 20 });
}

/** Calls a running server with one key. */
export class Client {
  readonly url: string;
  readonly key: string | undefined;

  constructor(url: string, key?: string) {
    this.url = url;
    this.key = key;
  }

  as(key: string | undefined) {
    return new Client(this.url, key);
  }

  /** A string, bytes or a form is sent as it is, and anything else as JSON. */
  async send(method: string, path: string, body?: unknown, headers: Record<string, string> = {}): Promise<Answer> {
    const isRaw =
      body === undefined || typeof body === 'string' || body instanceof Uint8Array || body instanceof FormData;
    const response = await fetch(this.url + path, {
      method,
      headers: { ...(this.key && { authorization: `Bearer ${this.key}` }), ...headers },
      body: isRaw ? (body as BodyInit | undefined) : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = text !== '' && response.headers.get('content-type')?.includes('json');
    return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
  }

  get = (path: string) => this.send('GET', path);
  post = (path: string, body?: unknown) => this.send('POST', path, body);
  put = (path: string, body?: unknown) => this.send('PUT', path, body);
  patch = (path: string, body?: unknown) => this.send('PATCH', path, body);
  delete = (path: string) => this.send('DELETE', path);

  /** Posts, and returns the record. Throws unless the answer is 201. */
  async create(path: string, body: unknown) {
    const answer = await this.post(path, body);
    if (answer.status !== 201) throw new Error(`POST ${path} answered ${answer.status}: ${answer.text}`);
    return answer.body;
  }

  /** The fields follow the file. */
  upload(
    path: string,
    content: string | Uint8Array,
    { name = 'upload', type, query, fields = {}, headers }: UploadOptions = {},
  ) {
    const form = new FormData();
    form.set('file', new Blob([content as BlobPart], { type }), name);
    for (const [field, value] of Object.entries(fields)) form.set(field, value);
    return this.send('POST', query ? `${path}?${query}` : path, form, headers);
  }

  scan(content: string | Uint8Array, options?: UploadOptions) {
    return this.upload('/api/scan', content, options);
  }

  /** The complete envelope of a deferred scan. */
  finished(scanId: string) {
    return eventually(async () => {
      const { body } = await this.get(`/api/scan/${scanId}`);
      return body.status === 'complete' && body;
    });
  }

  /** As the operator: a new account, on a plan by name or on one with these limits. Returns its admin. */
  async newAccount(plan: string | object = 'appliance') {
    const name = typeof plan === 'string' ? plan : `plan-${crypto.randomUUID()}`;
    if (typeof plan !== 'string') {
      const answer = await this.put(`/api/plans/${name}`, plan);
      if (answer.status !== 200) throw new Error(answer.text);
    }
    const account = await this.create('/api/accounts', { name: 'Test', plan: name });
    return Object.assign(this.as(account.apiKey), {
      accountId: account.id as string,
      profileId: account.profileId as string,
    });
  }

  /** The same account, through a key that is linked to a new profile. */
  async withProfile(settings: object) {
    const { id } = await this.create('/api/profiles', { name: 'Test', ...settings });
    const { apiKey } = await this.create('/api/keys', { name: 'Test', role: 'admin', profileId: id });
    return Object.assign(this.as(apiKey), { profileId: id as string });
  }
}
