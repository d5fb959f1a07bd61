import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { receiver } from '../support/receiver.js';
import { testServer } from '../support/server.js';
import { node } from '../support/workflows.js';

const payload = 'Ask ada@example.org about the zebra.';
const REDACTED = 'Ask <EMAIL_1> about the zebra.';

let server: Awaited<ReturnType<typeof testServer>>;
beforeAll(async () => {
  server = await testServer({ engines: ['sensitive-data'], settings: { outboundAllow: ['127.0.0.1'] } });
});
const scan = (body: object) => server.admin.post('/api/scan/payload', { payload, ...body });

it('answers the redacted text, and neither keeps it nor sends it on', async () => {
  const { url, nth } = await receiver();
  const client = await server.admin.withProfile({ webhook: { url } });
  const { body } = await client.post('/api/scan/payload', { payload, redact: true });
  expect(body.redactedPayload).toBe(REDACTED);
  const sent = (await nth(0)).body.toString();
  const kept = JSON.stringify((await client.get(`/api/scan/${body.scanId}`)).body);
  for (const text of [sent, kept]) {
    expect(text).toContain(body.scanId);
    expect(text).not.toContain('zebra');
  }
  for (const file of readdirSync(server.dataDir, { withFileTypes: true }).filter((it) => it.isFile())) {
    expect(readFileSync(join(server.dataDir, file.name)).includes('zebra')).toBe(false);
  }
});

it('redacts only when asked', async () => {
  expect((await scan({})).body).not.toHaveProperty('redactedPayload');
  expect((await scan({ redact: false })).body).not.toHaveProperty('redactedPayload');
  expect(await scan({ redact: 'yes' })).toMatchObject({
    status: 400,
    body: { error: expect.stringContaining('redact') },
  });
});

it('answers text for a payload in base64', async () => {
  const { body } = await scan({ payload: btoa(payload), encoding: 'base64', redact: true });
  expect(body.redactedPayload).toBe(REDACTED);
});

it('is refused in a workflow, whose steps are stored', async () => {
  const nodes = [node('check', 'scan', { content: payload, redact: true })];
  const { status, body } = await server.admin.post('/api/workflows', { name: 'redacting', nodes, edges: [] });
  expect(status).toBe(422);
  expect(JSON.stringify(body)).toContain('redact');
});

it('gives no text past the deadline', async () => {
  const { body } = await scan({ payload: payload.repeat(100_000), redact: true, timeoutMs: 1 });
  expect(body).not.toHaveProperty('redactedPayload');
  expect(body.safetyScore.recommendedAction).toBe('Review');
});
