// The AWS nodes against moto, which is installed into .cache on first use, and mail over TLS with a site's own CA.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, connect as connectSocket, createServer } from 'node:net';
import { join } from 'node:path';
import { CreateBucketCommand, GetObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { CreateTopicCommand, SNSClient, SubscribeCommand } from '@aws-sdk/client-sns';
import { CreateQueueCommand, GetQueueAttributesCommand, ReceiveMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { describe, expect, it } from 'vitest';
import { eventually } from '../support/client.js';
import { pythonProgram } from '../support/python-program.js';
import { receiver } from '../support/receiver.js';
import { MAIL_LOGIN, mailServer } from '../support/smtp.js';
import { atEnd, temporaryFolder } from '../support/temporary.js';
import { chain, connect, device, endedRuns, importExample, node, run, workflowServer } from '../support/workflows.js';

const MOTO_PACKAGES = ['moto[s3,sqs,sns]==5.2.5', 'flask==3.1.3', 'flask-cors==6.0.5'];
const KEYS = { accessKeyId: 'test-id', secretAccessKey: 'test-secret' };

async function startMoto() {
  const env = {
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_ACCESS_KEY_ID: KEYS.accessKeyId,
    AWS_SECRET_ACCESS_KEY: KEYS.secretAccessKey,
  };
  const child = spawn(pythonProgram('moto', 'moto_server', MOTO_PACKAGES), ['--host', '127.0.0.1', '--port', '0'], {
    env,
  });
  atEnd(() => child.kill('SIGKILL'));
  let output = '';
  child.stderr.on('data', (text) => (output += text));
  return eventually(() => /Running on (http:\/\/127\.0\.0\.1:\d+)/.exec(output)?.[1]) as Promise<string>;
}

function certificateFor(address: string) {
  const [keyPath, path] = ['key.pem', 'cert.pem'].map((name) => join(temporaryFolder(), name)) as [string, string];
  const subject = ['-subj', '/CN=site', '-addext', `subjectAltName=IP:${address}`];
  execFileSync(
    'openssl',
    ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', keyPath, '-out', path, ...subject],
    { stdio: 'ignore' },
  );
  return { path, key: readFileSync(keyPath), cert: readFileSync(path) };
}

const certificate = certificateFor('127.0.0.1');
const [endpoint, { admin }] = await Promise.all([
  startMoto(),
  workflowServer({ settings: { outboundCa: certificate.path } }),
]);
const options = { endpoint, region: 'us-east-1', credentials: { ...KEYS }, defaultsMode: 'standard' } as const;
const [s3, sqs, sns] = [
  new S3Client({ ...options, forcePathStyle: true }),
  new SQSClient({ ...options, useQueueUrlAsEndpoint: false }),
  new SNSClient(options),
];
const connection = await connect(admin, 'aws', { endpoint }, KEYS, 'storage');
const one = (type: string, config: object, input?: unknown, rest?: object) =>
  run(admin, chain(node('n', type, { connection, ...config }, rest)), input);

async function newQueue(name: string) {
  const Attributes = name.endsWith('.fifo') ? { FifoQueue: 'true' } : undefined;
  const { QueueUrl } = await sqs.send(new CreateQueueCommand({ QueueName: name, Attributes }));
  const receive = async () =>
    (
      await sqs.send(
        new ReceiveMessageCommand({
          QueueUrl,
          MaxNumberOfMessages: 10,
          MessageAttributeNames: ['All'],
          MessageSystemAttributeNames: ['All'],
        }),
      )
    ).Messages;
  return { QueueUrl, receive };
}

it('writes and reads S3 objects', async () => {
  await s3.send(new CreateBucketCommand({ Bucket: 'things' }));
  const address = { bucket: 'things', key: 'größe/{{ input.name }}' };
  expect((await one('s3.put', { ...address, body: '{{ input }}' }, { name: 'a b+c' })).output).toMatchObject({
    key: 'größe/a b+c',
    size: 16,
  });
  expect((await one('s3.get', address, { name: 'a b+c' })).output).toMatchObject({
    body: { name: 'a b+c' },
    encoding: 'json',
  });

  await one('s3.put', { ...address, body: '/wD+', encoding: 'base64' }, { name: 'bytes' });
  const { Body } = await s3.send(new GetObjectCommand({ Bucket: 'things', Key: 'größe/bytes' }));
  expect([...(await Body!.transformToByteArray())]).toEqual([255, 0, 254]);
  expect((await one('s3.get', address, { name: 'bytes' })).output).toMatchObject({ body: '/wD+', encoding: 'base64' });

  const missing = await one('s3.get', address, { name: 'missing' }, { retry: { max_attempts: 3 } });
  expect(missing.steps).toMatchObject([{ attempts: 1, error: expect.stringContaining('NoSuchKey') }]);
  expect((await one('s3.get', address, { name: '../../other' })).error).toContain('key: ');
});

it('copies telemetry to S3, in the example', async () => {
  await s3.send(new CreateBucketCommand({ Bucket: 'telemetry' }));
  const id = await importExample(admin, 'telemetry-to-s3');
  const sensor = await device(admin);
  const { content: messageId } = await sensor.publish({ temperature: 21.5 }, ['telemetry']);
  const [{ input, error }] = await endedRuns(admin, id);
  expect(error).toBeNull();
  const Key = `${sensor.name}/${input.receivedAt.slice(0, 10)}/${messageId}.json`;
  const { Body } = await s3.send(new GetObjectCommand({ Bucket: 'telemetry', Key }));
  expect(JSON.parse(await Body!.transformToString())).toEqual({
    timestamp: input.timestamp,
    data: { temperature: 21.5 },
  });
});

it.each(['plain', 'ordered.fifo'])('sends to the SQS queue %s', async (name) => {
  const { QueueUrl, receive } = await newQueue(name);
  const { output } = await one(
    'sqs.send',
    { queueUrl: QueueUrl, message: { n: '{{ input }}' }, attributes: { site: 'north' } },
    7,
  );
  const [message] = (await receive())!;
  expect(message).toMatchObject({
    MessageId: output.messageId,
    Body: '{"n":7}',
    MessageAttributes: { site: { StringValue: 'north' } },
  });
  const key = message!.MessageAttributes!.idempotencyKey!.StringValue;
  expect(message!.Attributes!.MessageDeduplicationId).toBe(name === 'plain' ? undefined : key);
});

it('publishes to an SNS topic', async () => {
  const { QueueUrl, receive } = await newQueue('subscriber');
  const { TopicArn } = await sns.send(new CreateTopicCommand({ Name: 'news' }));
  const { Attributes } = await sqs.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['QueueArn'] }));
  await sns.send(new SubscribeCommand({ TopicArn, Protocol: 'sqs', Endpoint: Attributes!.QueueArn }));
  const { output } = await one('sns.publish', { topicArn: TopicArn, subject: 'Hot', message: 'It is {{ input }}' }, 31);
  expect(JSON.parse((await receive())![0]!.Body!)).toMatchObject({
    MessageId: output.messageId,
    Subject: 'Hot',
    Message: 'It is 31',
  });
});

it.each(['starttls', 'tls'])("mails over %s, trusting the site's own CA", async (security) => {
  const server = await mailServer({ key: certificate.key, cert: certificate.cert, secure: security === 'tls' });
  const connection = await connect(admin, 'smtp', { ...server.config, security }, MAIL_LOGIN);
  expect((await one('email', { connection, to: 'a@site.test', subject: 'Hello', text: 'Hello' })).error).toBeNull();
  expect(server.mails).toMatchObject([{ isSecure: true, to: ['a@site.test'] }]);
});

it('does not mail a server whose certificate it cannot trust', async () => {
  const { key, cert } = certificateFor('127.0.0.1');
  const server = await mailServer({ key, cert });
  const connection = await connect(admin, 'smtp', { ...server.config, security: 'starttls' }, MAIL_LOGIN);
  expect((await one('email', { connection, to: 'a@site.test', subject: 'Hello' })).error).toContain('certificate');
});

describe.concurrent('a cloud connector', () => {
  const PATIENT = { timeoutMs: 200_000 };
  const put = async (url: string) =>
    one(
      's3.put',
      { connection: await connect(admin, 'aws', { endpoint: url }, KEYS), bucket: 'slow', key: 'k', body: 'b' },
      {},
      PATIENT,
    );
  const mail = async (port: number) =>
    one(
      'email',
      {
        connection: await connect(admin, 'smtp', { host: '127.0.0.1', port, from: 'a@site.test' }),
        to: 'a@site.test',
        subject: 's',
      },
      {},
      PATIENT,
    );

  /** A port of our own that listens but never accepts, and whose backlog is full, so that connecting hangs. */
  async function fullPort() {
    const code =
      'import socket, sys\ns = socket.socket()\ns.bind(("127.0.0.1", 0))\ns.listen(0)\nprint(s.getsockname()[1], flush=True)\nsys.stdin.read()';
    const child = spawn('python3', ['-c', code]);
    const port = Number(String((await once(child.stdout, 'data'))[0]));
    const filler = connectSocket(port, '127.0.0.1').on('error', () => {});
    await once(filler, 'connect');
    atEnd(() => filler.destroy() && child.kill());
    return port;
  }

  it('waits out a silence of less than 30 seconds', async () => {
    const slow = await receiver((response) => setTimeout(() => response.end(), 25_000));
    expect([(await put(slow.url)).error, slow.received.length]).toEqual([null, 1]);
  });

  it('gives up on a silence of 30 seconds, three times', async () => {
    const silent = await receiver(() => {});
    expect([(await put(silent.url)).error, silent.received.length]).toEqual([expect.stringContaining('30000 ms'), 3]);
  });

  it('gives up on a mail server that never greets', async () => {
    const silent = createServer((socket) => socket.on('error', () => {})).listen(0, '127.0.0.1');
    await once(silent, 'listening');
    atEnd(() => silent.close());
    expect((await mail((silent.address() as AddressInfo).port)).error).toMatch(/Greeting never received|Timeout/);
  });

  it('gives up on connecting after 10 seconds', async () => {
    const port = await fullPort();
    const [stored, mailed] = await Promise.all([put(`http://127.0.0.1:${port}`), mail(port)]);
    expect([stored.error, mailed.error]).toEqual([
      expect.stringContaining('10000 ms'),
      expect.stringContaining('10 seconds'),
    ]);
  });
});
