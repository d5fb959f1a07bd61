import { z } from 'zod';
import { MAX_RUN_MS } from '../limits.js';
import { defineNode } from './node-type.js';

export const delayNode = defineNode({
  type: 'delay',
  category: 'flow',
  summary: 'Waits, and holds no execution slot meanwhile.',
  kind: 'waiting',
  isRetryable: false,
  config: z.strictObject({ ms: z.number().min(0).describe("It counts towards the run's timeout.") }),
  compile(config, compiler) {
    const ms = compiler.cap('ms', config.ms, MAX_RUN_MS);
    return async (step) => {
      await step.sleep(ms);
      return { ms };
    };
  },
});
