import { createRequire } from 'node:module';
import { defineEngine, type ScanEnd } from 'sallyport/plugin';
import { openOnnxModel } from '#formats';
import { extractFeatures, FEATURE_COUNT } from './features.js';

const TRAINED_TYPES = new Set(['javascript', 'powershell', 'shell', 'batch', 'vbscript', 'vba', 'python', 'php']);
/** Shares of characters say little about less code than this. */
const MIN_CHARACTERS = 256;

export default defineEngine({
  contract: 1,
  name: 'obfuscation-model',
  version: '1.0.0',
  description: 'Tells obfuscated code from ordinary and minified code. It does not tell what the code does.',
  runsPer: 'text',
  options: {
    threshold: {
      default: 0.95,
      min: 0,
      max: 1,
      perProfile: true,
      description: 'The score from which code is reported as obfuscated',
    },
  },

  setup: () => openOnnxModel(createRequire(import.meta.url).resolve('sallyport/models/obfuscation/model.onnx')),

  // Binary data looks obfuscated, whatever it is named.
  accepts: ({ type, role, readings: [first] }) =>
    TRAINED_TYPES.has(type.id) && role !== 'text' && first?.type.isText === true,

  scan(item, context): ScanEnd {
    if (item.text.length < MIN_CHARACTERS) return 'not-applicable';
    const outputs = context.state.runSync({
      features: { data: extractFeatures(item.text), dims: [1, FEATURE_COUNT] },
    });
    const score = Number(outputs.score?.data[0]);
    if (score < context.options.threshold) return;
    context.report({
      rule: 'obfuscated-code',
      description: 'The code looks machine-obfuscated.',
      category: context.request.scanType === 'payload' ? 'code' : 'malware',
      severity: 'medium',
      basis: 'model',
      confidence: score,
      evidence: 'obfuscation',
      details: { score },
    });
  },
});
