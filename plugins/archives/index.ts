import { defineEngine } from 'sallyport/plugin';
import { handOver, isArchive, unpackArchive } from '#formats';
import { keyringFor } from './keyring.js';

export default defineEngine({
  contract: 1,
  name: 'archives',
  version: '1.0.0',
  description: 'Unpacks archives, packages, disk images and compressed files, so that every engine sees their members.',
  technique: 'unpacking',

  // An archive that is known by its bytes gives up all that it holds, so a second reader would add nothing.
  accepts: ({ type, proposedBy, readings }) =>
    isArchive(type) &&
    (proposedBy === 'bytes' || !readings.some((other) => other.proposedBy === 'bytes' && isArchive(other.type))),

  async scan(item, context) {
    const budget = {
      keyring: keyringFor(item, context),
      get maxChildBytes(): number {
        return context.maxChildBytes;
      },
      get timeIsUp(): boolean {
        return context.timeIsUp;
      },
    };
    await handOver(unpackArchive(item, budget), context);
  },
});
