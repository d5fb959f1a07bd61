import type { Answer, Client } from './client.js';

export const PASSWORD = 'a long enough password';

/** A browser without pages: it keeps cookies and the CSRF token, and follows no redirect. */
export class Visitor {
  readonly url: string;
  readonly cookies = new Map<string, string>();
  csrfToken = '';

  constructor({ url }: { url: string }) {
    this.url = url;
  }

  async send(method: string, path: string, body?: unknown): Promise<Answer> {
    const isForm = body instanceof URLSearchParams;
    const response = await fetch(new URL(path, this.url), {
      method,
      redirect: 'manual',
      headers: {
        cookie: [...this.cookies].map((pair) => pair.join('=')).join('; '),
        'x-csrf-token': this.csrfToken,
        ...(!isForm && { 'content-type': 'application/json' }),
      },
      body: isForm ? body : JSON.stringify(body),
    });
    for (const cookie of response.headers.getSetCookie()) {
      const [, name, value] = /^(.*?)=(.*?)(;|$)/.exec(cookie)!;
      if (value) this.cookies.set(name!, value);
      else this.cookies.delete(name!);
    }
    const text = await response.text();
    const parsed = response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : undefined;
    this.csrfToken = parsed?.csrfToken ?? this.csrfToken;
    return { status: response.status, headers: response.headers, text, body: parsed };
  }

  /** Undefined without a session that works. */
  async role(): Promise<string | undefined> {
    return (await this.send('GET', '/api/account')).body.role;
  }
}

/** A new local user, signed in. */
export async function newUser(admin: Client, role = 'admin') {
  const login = { email: `${crypto.randomUUID()}@example.com`, password: PASSWORD };
  const { id } = await admin.create('/api/users', { ...login, role });
  const visitor = new Visitor(admin);
  await visitor.send('POST', '/api/session', login);
  return Object.assign(visitor, { login, path: `/api/users/${id}` });
}
