export default () => ({ name: 'a.scf', content: ['[Shell]', 'IconFile=\\\\192.0.2.1\\share\\a.ico'].join('\r\n') });
