import { z } from 'zod';
import { nameSchema } from '../base/validation.js';
import { headerNameSchema, headersSchema, headerValueSchema, httpUrlSchema } from '../outbound/request-schema.js';
import type { OptionValues } from '../plugin/index.js';
import { INCOMPLETE_POLICIES } from '../scoring/verdict.js';

export const AUTH_TYPES = ['None', 'API Key', 'Bearer Token', 'Custom Header'] as const;

const names = (max: number): z.ZodArray<z.ZodString> => z.array(z.string().trim().min(1).max(300)).max(max);

const agentPolicySchema = z
  .strictObject({
    trustedDomains: names(1000),
    productionMarkers: names(1000),
    paymentLimit: z.number().min(0),
    allowedTools: names(1000),
    deniedTools: names(1000),
  })
  .partial();

const settingsShape = {
  name: nameSchema,
  allowedTypes: names(500).describe('Type names, extensions or media types. Empty allows every type.'),
  hiddenEngines: names(200).describe('Their findings are not shown, and still count.'),
  disabledEngines: names(200).describe('These do not run.'),
  mutedRules: names(10_000).describe('Each is `rule` or `engine:rule`. Their findings do not count.'),
  engineOptions: z.record(z.string(), z.record(z.string(), z.unknown()) as z.ZodType<OptionValues>),
  scanText: z.boolean().describe('Also runs the payload engines on the text of uploaded files.'),
  onIncomplete: z.enum(INCOMPLETE_POLICIES),
  agentPolicy: agentPolicySchema,
};

export type ProfileSettings = z.infer<z.ZodObject<typeof settingsShape>>;

export const DEFAULT_SETTINGS: ProfileSettings = {
  name: 'Default',
  allowedTypes: [],
  hiddenEngines: [],
  disabledEngines: [],
  mutedRules: [],
  engineOptions: {},
  scanText: false,
  onIncomplete: 'review',
  agentPolicy: {},
};

const letters = (text: string): string => text.toLowerCase().replace(/[^a-z]/g, '');

/** Also takes `api_key`, `bearer` and the like. */
const authTypeSchema = z.preprocess((value) => {
  if (typeof value !== 'string' || letters(value).length < 4) return value;
  return AUTH_TYPES.find((type) => letters(type).startsWith(letters(value))) ?? value;
}, z.enum(AUTH_TYPES));

const webhookShape = {
  url: httpUrlSchema,
  authType: authTypeSchema,
  credential: headerValueSchema.describe("The token, or the custom header's value. It also signs each delivery."),
  headerName: headerNameSchema.describe('For the auth type Custom Header.'),
  headers: headersSchema,
};

const webhookInputSchema = z.strictObject(webhookShape).partial();
export type WebhookInput = z.infer<typeof webhookInputSchema>;
export type Webhook = WebhookInput & Required<Pick<WebhookInput, 'url' | 'authType'>>;

export const profileChangesSchema = z
  .strictObject({
    ...settingsShape,
    webhook: webhookInputSchema.nullable().describe('Fields left out keep their values; null removes the webhook.'),
  })
  .partial();
export const profileInputSchema = profileChangesSchema.extend({ name: nameSchema });
export type ProfileChanges = z.infer<typeof profileChangesSchema>;

export const profileSchema = z
  .object({
    id: z.string(),
    isDefault: z.boolean(),
    ...settingsShape,
    webhook: z
      .object({
        url: z.string(),
        authType: z.enum(AUTH_TYPES),
        hasCredential: z.boolean(),
        headerName: z.string().optional(),
        headerNames: z.array(z.string()),
      })
      .nullable(),
    createdAt: z.string(),
    updatedAt: z.string(),
  })
  .meta({ id: 'Profile' });
export type ProfileView = z.infer<typeof profileSchema>;
