// A thread of the sandbox process, since the main one may be in a loop. It ends the process when that grows too
// large, or when the server has gone and can no longer end it.
import { workerData } from 'node:worker_threads';
import { MAX_SANDBOX_BYTES } from '../limits.js';

const INTERVAL_MS = 50;

setInterval(() => {
  if (process.ppid !== workerData || process.memoryUsage.rss() > MAX_SANDBOX_BYTES)
    process.kill(process.pid, 'SIGKILL');
}, INTERVAL_MS);
