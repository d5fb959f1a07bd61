// Who is signed in. The server enforces permissions; pages read them only to leave out what would be refused.
import { createContext, useContext } from 'react';
import type { Caller, Permission } from './types';

export type Access = Permission | 'operator';

export const CallerContext = createContext<Caller | undefined>(undefined);

export const useCaller = (): Caller => useContext(CallerContext) as Caller;

export function useCan(): (access: Access | undefined) => boolean {
  const { operator, permissions } = useCaller();
  return (access) => access === undefined || (access === 'operator' ? operator : permissions.includes(access));
}
