/*! example-widget v1.10.0 | MIT */
export const widget = {};
