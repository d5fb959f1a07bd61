import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { NONE, Untrusted } from '../../ui/text';

export function DeviceLink({ id, name }: { id: string | null; name: string | null }): ReactNode {
  if (!id || !name) return NONE;
  return (
    <Link href={`/devices/${id}`}>
      <Untrusted text={name} />
    </Link>
  );
}
