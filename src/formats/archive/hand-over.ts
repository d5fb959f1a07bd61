import type { MemberFacts, Part, UnpackBudget } from './part.js';

/** The part of an engine's context that takes what was unpacked. */
export interface PartReceiver extends UnpackBudget {
  child(child: { name: string; content: Uint8Array } & MemberFacts): Promise<boolean>;
  incomplete(reason: string, member?: string): void;
  tooLarge(member: string): void;
}

/** Has each member scanned and each gap recorded. False when the receiver wants no more. */
export async function handOver(parts: Iterable<Part> | AsyncIterable<Part>, receiver: PartReceiver): Promise<boolean> {
  for await (const part of parts) {
    if (part.kind === 'gap') {
      receiver.incomplete(part.reason, part.name);
    } else if (part.kind === 'member') {
      const { name, bytes: content, role, type, charset, origin, siblings } = part;
      if (!(await receiver.child({ name, content, role, type, charset, origin, siblings }))) return false;
    } else {
      if (part.start.length > 0 && !(await receiver.child({ name: part.name, content: part.start }))) return false;
      receiver.tooLarge(part.name);
      if (receiver.maxChildBytes === 0) return false;
    }
    if (receiver.timeIsUp) return false;
  }
  return true;
}
