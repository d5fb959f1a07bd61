// A module hook that lets an engine in any folder import `sallyport/...` without installing it.
import type { ResolveHook } from 'node:module';

export const resolve: ResolveHook = (specifier, context, nextResolve) =>
  nextResolve(specifier, specifier.startsWith('sallyport/') ? { ...context, parentURL: import.meta.url } : context);
