// The published entry `sallyport/client`. It loads only Node's own modules.
export type { ScanAnswer, ScanResult } from '../scans/result-schema.js';
export {
  type CheckOptions,
  type ClientOptions,
  type Decision,
  type PayloadRequest,
  type RequestOptions,
  SallyportClient,
} from './client.js';
export { type GuardToolOptions, guardTool, type ToolReview, ToolStoppedError } from './guard-tool.js';
export { SallyportError } from './post.js';
