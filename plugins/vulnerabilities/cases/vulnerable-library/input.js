/*! example-widget v1.9.0 | MIT */
export const widget = {};
