// The published entry `sallyport/plugin`. docs/engines.md is its guide.
export * from './engine.js';
export * from './finding.js';
export * from './importer.js';
export * from './options.js';
export * from './request.js';
export * from './trusted-hosts.js';
