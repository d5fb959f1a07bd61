import { z } from 'zod';
import { chosenProfileId, ownerOf, type Principal, requireFeature } from '../../accounts/principal.js';
import type { RateLimit } from '../../accounts/rate-limiter.js';
import type { Appliance } from '../../app/appliance.js';
import { invalid, notFound, Refusal } from '../../base/errors.js';
import { MB, MINUTE_MS } from '../../base/units.js';
import { AUTO_DEFER_BYTES, pendingScanSchema } from '../../scans/deferred.js';
import type { Abortable } from '../../scans/examiner.js';
import {
  completeScanSchema,
  declaredOriginSchema,
  historyQuerySchema,
  scanSummarySchema,
} from '../../scans/history.js';
import {
  MAX_CONTEXT_BYTES,
  MAX_PAYLOAD_BYTES,
  payloadRequestSchema,
  submissionOfPayload,
} from '../../scans/payload.js';
import { usageSchema } from '../../scans/quota.js';
import { isTypeRefused } from '../../scans/recorder.js';
import type { HashedSubmission } from '../../scans/result.js';
import { type ScanAnswer, type ScanResult, scanAnswerSchema, scanResultSchema } from '../../scans/result-schema.js';
import type { ScanCaller } from '../../scans/scanner.js';
import { check } from '../dispatch.js';
import { PayloadParser } from '../payload-parser.js';
import { pageAs, pageSchema } from '../resource-routes.js';
import { type Call, fileSchema, flagSchema, RawJson, Reply, type Route, route } from '../route.js';
import { type Upload, withUpload } from '../upload.js';

/** A JSON escape makes six characters of one byte, and the limit is on the decoded payload. */
const MAX_PAYLOAD_BODY_BYTES = 6 * (MAX_PAYLOAD_BYTES + MAX_CONTEXT_BYTES);

const acceptedSchema = z
  .object({ scanId: z.uuid(), requestId: z.string(), status: z.literal('pending'), message: z.string() })
  .meta({ id: 'AcceptedScan' });

const uploadFieldsSchema = z.object({ profile_id: z.string().optional(), origin: declaredOriginSchema });

function limitsFor(kind: 'writes' | 'reads'): (principal: Principal) => RateLimit[] {
  return ({ account: { id, plan } }) => [
    { key: `scan ${id}`, limit: plan.scanRequestsPerMinute, windowMs: MINUTE_MS, what: 'scan API requests a minute' },
    {
      key: `scan ${kind} ${id}`,
      limit: kind === 'writes' ? plan.scanWritesPerMinute : plan.scanReadsPerMinute,
      windowMs: MINUTE_MS,
      what: `scan ${kind} a minute`,
    },
  ];
}

export const SCAN_WRITING = {
  method: 'post',
  tag: 'Scans',
  access: 'scan:Write',
  isDirect: true,
  rateLimits: limitsFor('writes'),
} as const;

export function callerOf(
  { principal, requestId, address }: Pick<Call, 'principal' | 'requestId' | 'address'>,
  { profile_id: profileId, origin }: { profile_id?: string | null; origin?: ScanCaller['origin'] | null },
): ScanCaller {
  return {
    account: principal.account,
    keyId: ownerOf(principal).key,
    profileId: chosenProfileId(principal, profileId),
    requestId,
    address,
    origin: origin ?? 'api',
  };
}

function writingRoutes({ scanner, deferred, profiles, quota, pool, dispatcher, spool }: Appliance): Route[] {
  const parser = new PayloadParser();
  const scanNow = async (
    caller: ScanCaller,
    submission: HashedSubmission,
    signal: Abortable,
  ): Promise<ScanAnswer | RawJson> => {
    let recorded = '';
    const alsoWrite = (_result: ScanResult, json: string): void => {
      recorded = json;
    };
    const result = await scanner.scan(caller, submission, { signal, alsoWrite });
    if (result.mode === 'monitor' || !isTypeRefused(result)) {
      return result.redactedPayload === undefined ? new RawJson(recorded) : result;
    }
    const { name, allowedTypes, deniedTypes } = profiles.resolve(caller.account.id, caller.profileId);
    throw new Refusal(400, 'type_not_allowed', String(result.error), {
      fields: { ...result, profile: name, allowedTypes, deniedTypes },
    });
  };
  const scanLater = async (caller: ScanCaller, file: Upload, response: Call['response']): Promise<Reply> => {
    const { scanId, requestId } = await deferred.defer(caller, file);
    response.setHeader('Location', `/api/scan/${scanId}`);
    const message = `The scan is queued. Poll GET /api/scan/${scanId} for its result.`;
    return new Reply(202, { scanId, requestId, status: 'pending', message });
  };

  return [
    route({
      ...SCAN_WRITING,
      path: '/api/scan',
      summary: 'Scan a file',
      admit: ({ account }) => quota.assertLeft(account),
      query: z.object({
        defer: flagSchema.describe('Answer at once, and scan later. Files above 25 MB are deferred by themselves.'),
        wait: flagSchema.describe('Answer with the verdict, whatever the size.'),
      }),
      form: z.object({ file: fileSchema, ...uploadFieldsSchema.shape }),
      answer: scanResultSchema,
      otherAnswers: { 202: acceptedSchema },
      handle: (call) => {
        const { principal, query, request, response } = call;
        if (query.defer) requireFeature(principal.account, 'deferredScans');
        if (query.defer && query.wait) throw invalid('Give either defer=true or wait=true.');
        const isDeferred = (size: number): boolean => query.defer || (!query.wait && size > AUTO_DEFER_BYTES);
        const declaredBytes = Number(request.headers['content-length'] ?? Infinity);
        if (!isDeferred(declaredBytes)) dispatcher.assertRoom(ownerOf(principal));
        return withUpload(
          request,
          spool,
          principal.account.plan.maxFileSizeMb * MB,
          (file): Promise<ScanAnswer | RawJson | Reply> => {
            const caller = callerOf(call, file.fieldCount > 0 ? check(uploadFieldsSchema, file.fields) : {});
            const { source, size, sha256, name, mediaType } = file;
            if (isDeferred(size)) return scanLater(caller, file, response);
            return scanNow(caller, { source, size, sha256, name, mediaType, scanType: 'file' }, call);
          },
        );
      },
    }),
    route({
      ...SCAN_WRITING,
      path: '/api/scan/payload',
      summary: 'Scan text or base64, and keep none of it',
      admit: (principal) => {
        quota.assertLeft(principal.account);
        pool.assertRoom(ownerOf(principal));
      },
      body: payloadRequestSchema,
      maxBodyBytes: MAX_PAYLOAD_BODY_BYTES,
      answer: scanAnswerSchema,
      handle: (call) => scanNow(callerOf(call, call.body), submissionOfPayload(call.body), call),
      handleLarge: async (call, body) => {
        const parsed = await parser.parse(ownerOf(call.principal), body, call.signal);
        return scanNow(callerOf(call, parsed), parsed.submission, call);
      },
    }),
  ];
}

function readingRoutes({ deferred, history, quota }: Appliance): Route[] {
  const reading = {
    method: 'get',
    tag: 'Scans',
    access: 'scan:Read',
    rateLimits: limitsFor('reads'),
  } as const;
  const scanAt = (path: string, summary: string): Route =>
    route({
      ...reading,
      path,
      summary,
      isLookup: false,
      answer: z.union([completeScanSchema, pendingScanSchema]),
      handle: ({ principal: { account }, id }) => {
        const scan = history.find(account.id, id) ?? deferred.find(account.id, id);
        if (!scan) throw notFound('Scan');
        return scan;
      },
    });
  return [
    // A gateway needs it to finish a deferred scan.
    { ...scanAt('/api/scan/:scanId', 'Poll a scan'), outlivesKeyOwner: true },
    scanAt('/api/account/history/:scan_id', 'Read an earlier scan'),
    route({
      ...reading,
      path: '/api/account/history',
      summary: 'List finished scans, newest first',
      query: historyQuerySchema,
      answer: pageSchema('scans', scanSummarySchema),
      handle: async ({ principal, query }) => pageAs('scans', await history.list(principal.account.id, query)),
    }),
    route({
      ...reading,
      path: '/api/account/usage',
      summary: "This month's scans against the plan",
      answer: usageSchema,
      handle: ({ principal }) => quota.usage(principal.account),
    }),
  ];
}

export const scanRoutes = (appliance: Appliance): Route[] => [...writingRoutes(appliance), ...readingRoutes(appliance)];
