// The published entry `sallyport/formats`: facts about content, never verdicts.

export type { AgentPart, AgentPayload, AgentRole, ArgumentValue, ToolCall } from './agent/agent-payload.js';
export { parseAgentPayload, readAgentPayload } from './agent/parse-agent-payload.js';
export { handOver } from './archive/hand-over.js';
export type { Part } from './archive/part.js';
export { isArchive, unpackArchive } from './archive/unpack.js';
export { entropyOfCounts, measureBytes } from './binary/byte-statistics.js';
export { LiteralMatcher } from './binary/literal-matcher.js';
export { extractStrings, extractWideStrings } from './binary/printable-strings.js';
export { type CodeBehaviour, findCodeBehaviours, parseCodeBehaviours } from './code/code-behaviours.js';
export { downloadOrigin } from './code/download-origin.js';
export type { Component, Ecosystem } from './components/component.js';
export { parseComponents } from './components/parse-components.js';
export { type Content, createContent, type HashAlgorithm, type Parser } from './content.js';
export { type ElfFile, parseElf } from './elf/elf.js';
export { findEmbedded, mayCarryFiles } from './embedded/find-embedded.js';
export { decodeText, detectEncoding } from './encoding.js';
export { detectType } from './file-type/detect.js';
export type { FileFamily, FileType } from './file-type/file-type.js';
export { extensionOf, FILE_TYPES } from './file-type/types.js';
export { inflateBounded } from './inflate.js';
export { parseShortcut, type Shortcut } from './lnk/shortcut.js';
export { unpackMail } from './mail/unpack-mail.js';
export { type DataUri, type Page, parsePage } from './markup/page.js';
export type { OfficeDocument, OfficeLink, OfficeTrait } from './office/office-document.js';
export { parseOffice } from './office/parse-office.js';
export { type OnnxModel, type OnnxTensor, openOnnxModel } from './onnx/onnx-model.js';
export { type PdfAction, type PdfScript, type PdfStream, parsePdf } from './pdf/pdf.js';
export { parsePdfText } from './pdf/text.js';
export type { PeDefect } from './pe/defects.js';
export { type PeFile, parsePe } from './pe/pe.js';
export type { PeSection } from './pe/sections.js';
export { unpackUpx } from './pe/upx.js';
export { type EncodedFile, findEncodedFiles } from './script/encoded-files.js';
export { foldStrings } from './script/fold-strings.js';
export { isProgramName } from './script/program-name.js';
export { findSecrets } from './secrets/find-secrets.js';
export { identifySecrets } from './secrets/identify-secrets.js';
export type { SecretMatch } from './secrets/secret-match.js';
export { readShell } from './shell/read-shell.js';
export type { ShellCommand } from './shell/shell-command.js';
export { readSql, type SqlStatement } from './sql/read-sql.js';
export { matchesOf } from './text/matches.js';
export {
  type NormalizedText,
  normalizeString,
  normalizeText,
  type TextRange,
  type TextStep,
  type TextView,
} from './text/normalize.js';
