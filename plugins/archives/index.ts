import { handOver, isArchive, unpackArchive } from 'sallyport/formats';
import { defineEngine } from 'sallyport/plugin';

export default defineEngine({
  contract: 1,
  name: 'archives',
  version: '1.0.0',
  description: 'Unpacks archives, packages, disk images and compressed files, so that every engine sees their members.',
  technique: 'unpacking',

  accepts: (item) => isArchive(item.type),

  async scan(item, context) {
    await handOver(unpackArchive(item, context), context);
  },
});
