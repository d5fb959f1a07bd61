// A connector describes an outside service, and a connection adds the credentials for it.
import { z } from 'zod';
import { nameSchema } from '../../base/validation.js';
import { headerNameSchema, headersSchema, httpUrlSchema } from '../../outbound/request-schema.js';
import { resourceFields } from './resources.js';

const http = z.strictObject({
  baseUrl: httpUrlSchema.describe('Requests through this connector go to this URL or beneath it.'),
  headers: headersSchema.optional().describe('Sent with each request. They are not secret.'),
  tokenIn: z
    .enum(['bearer', 'header', 'query', 'path'])
    .optional()
    .describe("Where a connection's token goes. Default `bearer`; `path` appends it to the base URL."),
  tokenName: headerNameSchema.optional().describe("The header's or the query parameter's name."),
});

const smtp = z.strictObject({
  host: z.string().regex(/^[\w.:-]{1,253}$/, 'must be a host name or an address'),
  port: z.int().min(1).max(65_535).optional().describe('Default 587, or 465 for `tls`, or 25 for `none`.'),
  security: z.enum(['starttls', 'tls', 'none']).optional().describe('Default `starttls`, which the server must offer.'),
  from: z.string().min(3).max(320).describe('The sender, unless a node names another.'),
});

const aws = z.strictObject({
  region: z
    .string()
    .regex(/^[a-z0-9-]{1,40}$/, 'must be a region, such as us-east-1')
    .optional()
    .describe('Default `us-east-1`.'),
  endpoint: httpUrlSchema.optional().describe('For a store or a queue of your own. Without it, AWS is called.'),
  forcePathStyle: z
    .boolean()
    .optional()
    .describe('Whether the bucket goes in the path. Default true with an endpoint.'),
});

export const connectorInputSchema = z.discriminatedUnion('type', [
  z.strictObject({ name: nameSchema, type: z.literal('http'), config: http }),
  z.strictObject({ name: nameSchema, type: z.literal('smtp'), config: smtp }),
  z.strictObject({ name: nameSchema, type: z.literal('aws'), config: aws }),
]);
export type Connector = z.infer<typeof connectorInputSchema>;
export type ConnectorType = Connector['type'];

export const connectorChangesSchema = z
  .strictObject({
    name: nameSchema,
    type: z.enum(['http', 'smtp', 'aws']).describe('It cannot change.'),
    config: z.record(z.string(), z.unknown()).describe('Replaced whole.'),
  })
  .partial();

export const connectorSchema = z
  .object({
    ...resourceFields,
    name: z.string(),
    type: z.enum(['http', 'smtp', 'aws']),
    config: z.union([http, smtp, aws]),
  })
  .meta({ id: 'Connector' });

const fromVault = z.strictObject(
  { vault: z.string().max(200).describe("A secret's name.") },
  'must be {"vault": "<the name of a secret>"}',
);
const openOrFromVault = z.union([z.string().min(1).max(320), fromVault]);

const credentialsSchema = z
  .strictObject({
    token: fromVault,
    username: openOrFromVault,
    password: fromVault,
    accessKeyId: openOrFromVault,
    secretAccessKey: fromVault,
    sessionToken: fromVault,
  })
  .partial();
export type CredentialName = keyof z.infer<typeof credentialsSchema>;

/** The sets of credentials that each type can use. */
export const CREDENTIAL_SETS: Readonly<Record<ConnectorType, readonly (readonly CredentialName[])[]>> = {
  http: [[], ['token'], ['username', 'password']],
  smtp: [[], ['username', 'password']],
  aws: [
    ['accessKeyId', 'secretAccessKey'],
    ['accessKeyId', 'secretAccessKey', 'sessionToken'],
  ],
};

export const connectionInputSchema = z.strictObject({
  name: nameSchema,
  connectorId: z.string().max(200).describe("A connector's id or name."),
  credentials: credentialsSchema.optional(),
});
export type Connection = z.infer<typeof connectionInputSchema>;

export const connectionSchema = z
  .object({ ...resourceFields, ...connectionInputSchema.shape })
  .meta({ id: 'Connection' });
