import { z } from 'zod';
import type { Appliance } from '../../../app/appliance.js';
import { readingFieldSchema } from '../../../messaging/readings.js';
import { pointSchema, seriesRangeSchema } from '../../../messaging/series/series.js';
import { RawJson, type Route, route } from '../../route.js';

export function seriesRoutes({ messaging: { entityLookup, series } }: Appliance): Route[] {
  const reading = { method: 'get', tag: 'Entities', access: 'message:Read' } as const;
  return [
    route({
      ...reading,
      path: '/api/entities/:id/series',
      summary: "Chart a field of an entity's publishes over time",
      query: z.object({ field: readingFieldSchema, ...seriesRangeSchema.shape }),
      answer: z.object({ points: z.array(pointSchema).describe('Oldest first. Empty steps are left out.') }),
      handle: async ({ principal, id, query }) => {
        const pages = series.pages(entityLookup.byId(principal.account.id, id), query.field, series.windowOf(query));
        const texts: string[] = [];
        for await (const points of pages) texts.push(JSON.stringify(points).slice(1, -1));
        return new RawJson(`{"points":[${texts.join(',')}]}`);
      },
    }),
    route({
      ...reading,
      path: '/api/entities/:id/fields',
      summary: "List the numeric fields of an entity's recent publishes",
      answer: z.object({ fields: z.array(z.string()) }),
      handle: async ({ principal, id }) => ({
        fields: await series.fields(entityLookup.byId(principal.account.id, id)),
      }),
    }),
  ];
}
