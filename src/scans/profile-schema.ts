import { z } from 'zod';
import { canonicalHost, isAddressRange } from '../base/addresses.js';
import { nameSchema, pageQuerySchema } from '../base/validation.js';
import { namesMacros, unknownNameIn } from '../formats/file-type/type-names.js';
import { headerNameSchema, headersSchema, headerValueSchema, httpUrlSchema } from '../outbound/request-schema.js';
import type { OptionValues } from '../plugin/index.js';
import { INCOMPLETE_POLICIES } from '../scoring/verdict.js';
import { MODES } from './monitor-mode.js';
import { PRESET_NAMES } from './presets.js';

export const AUTH_TYPES = ['None', 'API Key', 'Bearer Token', 'Custom Header'] as const;

const names = (max: number): z.ZodArray<z.ZodString> => z.array(z.string().trim().min(1).max(300)).max(max);

/** People paste `https://Files.example.com/` or `*.example.com`. A path is refused: the whole host would be trusted. */
function trustedHostOf(entry: string): string | undefined {
  if (isAddressRange(entry)) return entry;
  const host = canonicalHost(entry.replace(/^(?:https?:\/\/|\\\\)?(?:\*?\.)?|\.?[\\/]?$/gi, ''));
  return host !== undefined && (isAddressRange(host) || /^[\w-]+(?:\.[\w-]+)*$/.test(host)) ? host : undefined;
}

const trustedHostSchema = z
  .string()
  .trim()
  .max(300)
  .refine((entry) => trustedHostOf(entry) !== undefined, {
    error: 'must be a host name, an IP address or a CIDR range, without a port or a path',
  })
  .overwrite((entry) => trustedHostOf(entry) ?? entry);

const typeNameSchema = z
  .string()
  .trim()
  .min(1)
  .max(300)
  .refine((entry) => unknownNameIn(entry) === undefined, {
    error: ({ input }) =>
      `${JSON.stringify(unknownNameIn(String(input)))} is not a known file type. Use one such as pdf, .exe or image/*`,
  });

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
  mode: z.enum(MODES).describe('`monitor` stops nothing, and records what it would have stopped.'),
  allowedTypes: z
    .array(typeNameSchema.refine((entry) => !namesMacros(entry), 'macros can only be denied, in deniedTypes'))
    .max(500)
    .describe('Type names, extensions, media types or families, for the outer file. Empty allows every type.'),
  deniedTypes: z.array(typeNameSchema).max(500).describe('The same, or `macros`, for a file and all that it holds.'),
  hiddenEngines: names(200).describe('Their findings are not shown, and still count.'),
  disabledEngines: names(200).describe('These do not run.'),
  mutedRules: names(10_000).describe('Each is `rule` or `engine:rule`. Their findings do not count.'),
  engineOptions: z.record(z.string(), z.record(z.string(), z.unknown()) as z.ZodType<OptionValues>),
  scanText: z.boolean().describe('Also runs the payload engines on the text of uploaded files.'),
  quarantineUploads: z.boolean().describe('Keeps each file that it stops in the quarantine, for 7 days.'),
  onIncomplete: z.enum(INCOMPLETE_POLICIES),
  trustedHosts: z
    .array(trustedHostSchema)
    .max(1000)
    .describe("The site's own hosts, which a file may load from. A name covers its subdomains."),
  agentPolicy: agentPolicySchema,
};

export type ProfileSettings = z.infer<z.ZodObject<typeof settingsShape>>;

export const DEFAULT_SETTINGS: ProfileSettings = {
  name: 'Default',
  mode: 'enforce',
  allowedTypes: [],
  deniedTypes: [],
  hiddenEngines: [],
  disabledEngines: [],
  mutedRules: [],
  engineOptions: {},
  scanText: false,
  quarantineUploads: false,
  onIncomplete: 'review',
  trustedHosts: [],
  agentPolicy: {},
};

const letters = (text: string): string => text.toLowerCase().replace(/[^a-z]/g, '');

/** Also takes `api_key`, `bearer` and the like. */
const authTypeSchema = z.preprocess((value) => {
  if (typeof value !== 'string' || letters(value).length < 4) return value;
  return AUTH_TYPES.find((type) => letters(type).startsWith(letters(value))) ?? value;
}, z.enum(AUTH_TYPES));

const webhookShape = {
  url: httpUrlSchema.describe('As it was read, with `***` in it, it keeps the saved URL.'),
  authType: authTypeSchema,
  credential: headerValueSchema.describe("The token, or the custom header's value. It also signs each delivery."),
  headerName: headerNameSchema.describe('For the auth type Custom Header.'),
  headers: headersSchema,
  retryFailures: z.boolean().describe('Also retries a delivery that may have arrived, so it can come twice.'),
};

export const webhookInputSchema = z.strictObject(webhookShape).partial();
export type WebhookInput = z.infer<typeof webhookInputSchema>;
export type Webhook = WebhookInput & Required<Pick<WebhookInput, 'url' | 'authType'>>;

const archivePasswordsSchema = z
  .array(
    z
      .string()
      .min(1)
      .max(128)
      .regex(/^\P{Cc}*$/u, 'must not hold a line break or another control character'),
  )
  .max(100)
  .describe('Tried on encrypted archives. It replaces the saved list, and cannot be read back.');

export const profileChangesSchema = z
  .strictObject({
    ...settingsShape,
    archivePasswords: archivePasswordsSchema,
    webhook: webhookInputSchema.nullable().describe('Fields left out keep their values; null removes the webhook.'),
  })
  .partial();
export const profileInputSchema = profileChangesSchema.extend({
  name: nameSchema,
  preset: z
    .preprocess(
      (name) => PRESET_NAMES.find((it) => letters(it) === letters(String(name))) ?? name,
      z.enum(PRESET_NAMES),
    )
    .optional()
    .describe(
      "Settings to start from. A field that is given replaces the preset's; within `agentPolicy` and an engine's options, key by key.",
    ),
});
export type ProfileInput = z.infer<typeof profileInputSchema>;

export const presetSchema = z
  .object({ name: z.enum(PRESET_NAMES), description: z.string(), settings: z.object(settingsShape).partial() })
  .meta({ id: 'ProfilePreset' });
export type PresetView = z.infer<typeof presetSchema>;
export type ProfileChanges = z.infer<typeof profileChangesSchema>;

export const profileQuerySchema = pageQuerySchema.extend({ mode: z.enum(MODES).optional() });
export type ProfileQuery = z.infer<typeof profileQuerySchema>;

export const profileSchema = z
  .object({
    id: z.string(),
    isDefault: z.boolean(),
    ...settingsShape,
    allowedTypes: z.array(z.string()).describe('One saved by an earlier release may be unknown, and admits nothing.'),
    archivePasswordCount: z.int(),
    webhook: z
      .object({
        url: z.string().describe('`***` stands for each part that may be a token.'),
        authType: z.enum(AUTH_TYPES),
        hasCredential: z.boolean(),
        headerName: z.string().optional(),
        headerNames: z.array(z.string()),
        retryFailures: z.boolean().optional(),
      })
      .nullable(),
    createdAt: z.string(),
    updatedAt: z.string(),
  })
  .meta({ id: 'Profile' });
export type ProfileView = z.infer<typeof profileSchema>;
