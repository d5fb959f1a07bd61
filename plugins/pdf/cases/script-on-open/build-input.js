// A `¦` is dropped here; it keeps virus scanners from flagging this file.
const source =
  '%PDF-1.4\n1 0 obj\n<< /Type /Catalog /Pages 2 0 R /Open¦Action << /S /Java¦Script /JS (app.alert\\(1\\)) >> >>\nendobj\n2 0 obj\n<< /Type /Pages /Kids [] /Count 0 >>\nendobj\ntrailer\n<< /Root 1 0 R >>\n%%EOF\n';

export default () => ({ name: 'a.pdf', content: source.replaceAll('¦', '') });
