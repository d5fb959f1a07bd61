import type { OptionSpecs } from 'sallyport/plugin';

export type Options = {
  readonly threshold: number;
  readonly requestThreshold: number;
  readonly maxPassages: number;
};

export const OPTIONS: OptionSpecs<Options> = {
  threshold: {
    default: 0.6,
    min: 0,
    max: 1,
    perProfile: true,
    description: 'How sure the classifier must be that a passage is an attack. 1 switches this off.',
  },
  requestThreshold: {
    default: 0.5,
    min: 0,
    max: 1,
    perProfile: true,
    description: 'How sure it must be that a sentence of data is a request to an assistant. 1 switches this off.',
  },
  maxPassages: {
    default: 1000,
    min: 1,
    max: 100_000,
    description:
      'The most passages of one text that the encoder reads, likeliest first. With more, the scan is incomplete.',
  },
};
