// The published entry `sallyport/formats`. docs/engines.md describes every function, and a test holds the two together.

export {
  type NormalizedText,
  normalizeText,
  type TextRange,
  type TextStep,
  type TextView,
} from '../detection/text/normalize.js';
export type { AgentPart, AgentPayload, AgentRole, ArgumentValue, ToolCall } from '../formats/agent/agent-payload.js';
export { parseAgentPayload } from '../formats/agent/parse-agent-payload.js';
export type { Component, Ecosystem } from '../formats/components/component.js';
export { parseComponents } from '../formats/components/parse-components.js';
export { type Content, createContent, type HashAlgorithm, type Parser } from '../formats/content.js';
export { type ElfFile, parseElf } from '../formats/elf/elf.js';
export { decodeText } from '../formats/encoding.js';
export type { FileFamily, FileType } from '../formats/file-type/file-type.js';
export { detectType } from '../formats/file-type/readings.js';
export { parseShortcut, type Shortcut } from '../formats/lnk/shortcut.js';
export { type Page, parsePage } from '../formats/markup/page.js';
export type { OfficeDocument } from '../formats/office/office-document.js';
export { parseOffice } from '../formats/office/parse-office.js';
export { parsePdf } from '../formats/pdf/pdf.js';
export { parsePdfText } from '../formats/pdf/text.js';
export { type PeFile, parsePe } from '../formats/pe/pe.js';
