import { useEffect, useState } from 'react';
import { call } from '../../api/client';
import { parseJson } from '../../api/json';
import type { Validation } from '../../api/types';

const TYPING_PAUSE_MS = 400;
const UNCHECKED: Validation = { valid: true, problems: [], warnings: [], notices: [] };

/** What the server makes of a definition, asked again whenever the editing pauses. */
export function useValidation(definition: object): Validation {
  const [validation, setValidation] = useState(UNCHECKED);
  const text = JSON.stringify(definition);
  useEffect(() => {
    let isCurrent = true;
    const timer = setTimeout(async () => {
      // Saving checks it again, and reports a failure.
      const answer = await call<Validation>('POST', '/api/workflows/validate', parseJson(text)).catch(() => UNCHECKED);
      if (isCurrent) setValidation(answer);
    }, TYPING_PAUSE_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [text]);
  return validation;
}
