const STRING = /"[^"\\\r\n]{0,256}"|'[^'\\\r\n]{0,256}'/g;
const BUILT_IN_CALL =
  /^AF(?:(?:Number|Percent|Date|Time|Special)_(?:Format|Keystroke)(?:Ex)?|Range_Validate|Simple_Calculate)\((.*)\)$/s;

/** Numbers and lists of them, once strings and truth values stand as `0`. No value is indexed or called. */
const areConstants = (values: string): boolean => /^[\d.,()[\]-]*$/.test(values) && !/[\d.)\]][([]/.test(values);

/** Whether a script only calls Acrobat's own functions to format, check and add up fields, with constant arguments. */
export function isBuiltInFormScript(source: string): boolean {
  const statements = source.replace(STRING, '0').split(/[;\r\n]/);
  return statements.every((statement) => {
    const code = statement.replace(/\b(?:true|false)\b/g, '0').replace(/\bnew Array\b|\s/g, '');
    const values = code === '' ? '' : BUILT_IN_CALL.exec(code)?.[1];
    return values !== undefined && areConstants(values);
  });
}
