// The prompt-injection engine, with an encoder that reads every passage.
import { openClassifier, shareTables } from '../../plugins/prompt-injection/classifier/classifier.js';
import engine from '../../plugins/prompt-injection/index.js';

export default {
  ...engine,
  setup: async () => ({ ...(await openClassifier([], await shareTables())), skipsPassages: false }),
} satisfies typeof engine;
