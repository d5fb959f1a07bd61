// The five routes that nearly every kind of record has.

import { z } from 'zod';
import type { Principal } from '../accounts/principal.js';
import { parseSort, searchAndSort } from '../base/text-order.js';
import { assertSortable, type Page, type PageQuery, pageQuerySchema } from '../base/validation.js';
import { type Access, type Route, route } from './route.js';

type Shared = Pick<
  Route,
  'feature' | 'admit' | 'rateLimits' | 'maxBodyBytes' | 'refuseLargeBody' | 'parseBody' | 'refuseBody'
>;

export interface Resource<View extends object, Input, Changes, Query> {
  /** The collection's path. */
  readonly path: string;
  readonly tag: string;
  /** With its article, as in "a profile". */
  readonly noun: string;
  /** The key under which a page lists its items. */
  readonly plural: string;
  readonly access: { readonly read: Access; readonly write: Access };
  readonly view: z.ZodType<View>;
  /** Fields that change with nobody editing, and so leave the `ETag` as it is. */
  readonly live?: readonly (keyof View & string)[];
  /** Applies to all five routes. */
  readonly always?: Shared;
  /** Applies to those that write. */
  readonly writes?: Shared;
  readonly listQuery?: z.ZodType<Query>;
  list(principal: Principal, query: Query): Page<View> | Promise<Page<View>>;
  get(principal: Principal, id: string): View;
  readonly create?: {
    body: z.ZodType<Input>;
    answer?: z.ZodType;
    run(principal: Principal, input: Input): Promise<View>;
  };
  readonly update?: {
    body: z.ZodType<Changes>;
    run(principal: Principal, id: string, changes: Changes): Promise<View>;
  };
  delete?(principal: Principal, id: string): Promise<void>;
}

export function pageSchema(plural: string, item: z.ZodType): z.ZodType {
  return z.object({ [plural]: z.array(item), page: z.int(), limit: z.int(), total: z.int() });
}

export const pageAs = (plural: string, { items, ...position }: Page<unknown>): object => ({
  [plural]: items,
  ...position,
});

/** For a short list that is held whole. */
export function pageOf<Item extends object>(items: readonly Item[], query: PageQuery): Page<Item> {
  const { page, limit, sort } = query;
  if (sort && items.length > 0) assertSortable(parseSort(sort).field, [...new Set(items.flatMap(Object.keys))]);
  const all = searchAndSort(items, query);
  return { items: all.slice((page - 1) * limit, page * limit), page, limit, total: all.length };
}

export function resourceRoutes<View extends object, Input, Changes, Query = PageQuery>(
  resource: Resource<View, Input, Changes, Query>,
): Route[] {
  const { path, tag, noun, plural, view, create, update } = resource;
  const record = { read: resource.get, live: resource.live };
  const reading = { tag, access: resource.access.read, ...resource.always };
  const writing = { tag, access: resource.access.write, record, ...resource.always, ...resource.writes };
  const one = `${path}/:id`;
  const routes = [
    route({
      ...reading,
      method: 'get',
      path,
      summary: `List ${plural.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)}`,
      query: resource.listQuery ?? (pageQuerySchema as unknown as z.ZodType<Query>),
      answer: pageSchema(plural, view),
      handle: async ({ principal, query }) => pageAs(plural, await resource.list(principal, query)),
    }),
    route({
      ...reading,
      method: 'get',
      path: one,
      record,
      summary: `Read ${noun}`,
      answer: view,
      handle: ({ principal, id }) => resource.get(principal, id),
    }),
  ];
  if (create) {
    routes.push(
      route({
        ...writing,
        method: 'post',
        path,
        summary: `Create ${noun}`,
        body: create.body,
        status: 201,
        answer: create.answer ?? view,
        handle: ({ principal, body }) => create.run(principal, body),
      }),
    );
  }
  for (const method of update ? (['patch', 'put'] as const) : []) {
    routes.push(
      route({
        ...writing,
        method,
        path: one,
        summary: `Change ${noun}; fields left out keep their values`,
        body: update?.body,
        answer: view as z.ZodType<View | undefined>,
        handle: ({ principal, id, body }) => update?.run(principal, id, body),
      }),
    );
  }
  if (resource.delete) {
    routes.push(
      route({
        ...writing,
        method: 'delete',
        path: one,
        summary: `Delete ${noun}`,
        status: 204,
        handle: ({ principal, id }) => resource.delete?.(principal, id),
      }),
    );
  }
  return routes;
}
