// Clients of the AWS SDK, which is loaded with the first of them.
import { hash } from 'node:crypto';
import { Agent as HttpAgent } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import { Readable } from 'node:stream';
import type { S3Client, S3ClientConfig } from '@aws-sdk/client-s3';
import type { SNSClient } from '@aws-sdk/client-sns';
import type { SQSClient } from '@aws-sdk/client-sqs';
import type { NodeHttpHandler } from '@smithy/node-http-handler';
import { LRUCache } from 'lru-cache';
import { messageOf } from '../../base/errors.js';
import { CONNECT_TIMEOUT_MS, type OutboundClient } from '../../outbound/client.js';
import { AWS_RETRIES, CONNECTOR_READ_TIMEOUT_MS } from '../limits.js';
import { PermanentFailure, RefusedAnswer } from '../outcomes.js';
import type { OpenConnection } from '../resources/connections.js';
import { limited } from './response-body.js';

type Connection = OpenConnection<'aws'>;

type Options = Pick<
  S3ClientConfig,
  | 'maxAttempts'
  | 'retryMode'
  | 'defaultsMode'
  | 'useFipsEndpoint'
  | 'useDualstackEndpoint'
  | 'ignoreConfiguredEndpointUrls'
> & {
  readonly region: string;
  readonly endpoint: string | undefined;
  readonly credentials: { accessKeyId: string; secretAccessKey: string; sessionToken?: string };
  readonly requestHandler: NodeHttpHandler;
};

const MAX_CLIENTS = 100;

export class AwsClients {
  readonly #outbound: OutboundClient;
  readonly #clients = new LRUCache<string, object>({ max: MAX_CLIENTS });
  #handler: Promise<NodeHttpHandler> | undefined;

  constructor(outbound: OutboundClient) {
    this.#outbound = outbound;
  }

  s3(connection: Connection): Promise<S3Client> {
    const { endpoint, forcePathStyle = endpoint !== undefined } = connection.config;
    return this.#clientOf('s3', connection, async (options) => {
      const { S3Client } = await import('@aws-sdk/client-s3');
      // Many stores other than AWS's refuse the checksums that the SDK would add.
      const checksums = {
        requestChecksumCalculation: 'WHEN_REQUIRED',
        responseChecksumValidation: 'WHEN_REQUIRED',
      } as const;
      return new S3Client({ ...options, ...checksums, forcePathStyle });
    });
  }

  sqs(connection: Connection): Promise<SQSClient> {
    return this.#clientOf('sqs', connection, async (options) => {
      const { SQSClient } = await import('@aws-sdk/client-sqs');
      // Otherwise a queue's URL could send a signed request to any host.
      return new SQSClient({ ...options, useQueueUrlAsEndpoint: false });
    });
  }

  sns(connection: Connection): Promise<SNSClient> {
    return this.#clientOf(
      'sns',
      connection,
      async (options) => new (await import('@aws-sdk/client-sns')).SNSClient(options),
    );
  }

  async close(): Promise<void> {
    (await this.#handler)?.destroy();
  }

  /** Everything that the SDK would look up in the environment, in files or at a metadata service is given. */
  async #clientOf<Client extends object>(
    service: string,
    connection: Connection,
    make: (options: Options) => Promise<Client>,
  ): Promise<Client> {
    const key = hash('sha256', JSON.stringify([service, connection]));
    const cached = this.#clients.get(key);
    if (cached) return cached as Client;
    const { region = 'us-east-1', endpoint } = connection.config;
    if (endpoint) this.#outbound.policy.assertLiteralPermitted(new URL(endpoint).hostname);
    const { accessKeyId = '', secretAccessKey = '', sessionToken } = connection.credentials;
    this.#handler ??= this.#makeHandler();
    const client = await make({
      region,
      endpoint,
      credentials: { accessKeyId, secretAccessKey, sessionToken },
      requestHandler: await this.#handler,
      maxAttempts: 1 + AWS_RETRIES,
      retryMode: 'standard',
      defaultsMode: 'standard',
      useFipsEndpoint: false,
      useDualstackEndpoint: false,
      ignoreConfiguredEndpointUrls: true,
    });
    this.#clients.set(key, client);
    return client;
  }

  async #makeHandler(): Promise<NodeHttpHandler> {
    // Its notice about future releases would break the log's JSON lines.
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
    const { NodeHttpHandler } = await import('@smithy/node-http-handler');
    /** The SDK reads answers whole, however long they are. */
    class BoundedHandler extends NodeHttpHandler {
      override async handle(
        ...parameters: Parameters<NodeHttpHandler['handle']>
      ): ReturnType<NodeHttpHandler['handle']> {
        const handled = await super.handle(...parameters);
        handled.response.body = Readable.from(limited(handled.response.body), { objectMode: false });
        return handled;
      }
    }
    const agentOptions = { keepAlive: true, lookup: this.#outbound.policy.lookup };
    return new BoundedHandler({
      connectionTimeout: CONNECT_TIMEOUT_MS,
      socketTimeout: CONNECTOR_READ_TIMEOUT_MS,
      httpAgent: new HttpAgent(agentOptions),
      httpsAgent: new HttpsAgent({ ...agentOptions, ca: this.#outbound.authorities }),
    });
  }
}

/** For `.catch`. The SDK puts the service's own word for an error, such as NoSuchBucket, in its name. */
export function explainAwsFailure(error: unknown): never {
  if (error instanceof PermanentFailure) throw error;
  const { name, $metadata } = error as Error & { $metadata?: { httpStatusCode?: number; attempts?: number } };
  const { httpStatusCode = 0, attempts = 1 } = $metadata ?? {};
  const message = `${name}: ${messageOf(error)}`;
  // What the SDK did not try again, it knows to be no passing fault.
  if (httpStatusCode < 400 || httpStatusCode >= 500 || attempts > 1) throw new Error(message);
  throw new RefusedAnswer(message, name.startsWith('ExpiredToken') ? 401 : httpStatusCode);
}
