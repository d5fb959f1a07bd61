export default () => ({ name: 'invoice.pdf.bat', content: '@echo off\r\n' });
