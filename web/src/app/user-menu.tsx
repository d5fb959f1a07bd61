import { LockKeyhole, LogOut, Monitor, Moon, Sun } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useCaller } from '../api/caller';
import { call, SESSION_PATH, setCsrfToken } from '../api/client';
import { ActionButton, Button } from '../ui/button';
import type { FieldSpec, Values } from '../ui/forms/field-spec';
import { FormButton } from '../ui/forms/form-dialog';
import { signOut } from './session';
import { applyTheme, savedTheme, THEMES, type Theme } from './theme';
import { TwoFactorButton } from './two-factor';

const THEME_ICONS = { system: Monitor, light: Sun, dark: Moon };

const PASSWORD_FIELDS: FieldSpec[] = [
  {
    name: 'currentPassword',
    label: 'Current password',
    kind: 'password',
    required: true,
    autoComplete: 'current-password',
  },
  {
    name: 'newPassword',
    label: 'New password',
    kind: 'password',
    required: true,
    hint: 'At least 10 characters. Your other sessions will end.',
  },
  { name: 'repeated', label: 'Repeat the new password', kind: 'password', required: true },
];

async function changePassword({ repeated, ...change }: Values): Promise<void> {
  if (repeated !== change.newPassword) throw new Error('repeated: is not the same as the new password');
  setCsrfToken((await call<{ csrfToken: string }>('PUT', `${SESSION_PATH}/password`, change)).csrfToken);
}

export function UserMenu(): ReactNode {
  const { user, name, role } = useCaller();
  const [theme, setTheme] = useState(savedTheme);
  const switchTheme = (): void => {
    const next = THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length] as Theme;
    applyTheme(next);
    setTheme(next);
  };
  return (
    <div className="user-menu">
      <div className="who">
        <strong>{user?.email}</strong>
        <span className="muted">{`${name} · ${role}`}</span>
      </div>
      <Button iconOnly icon={THEME_ICONS[theme]} label={`Theme: ${theme}`} onClick={switchTheme} />
      {user?.provider === null && (
        <>
          <TwoFactorButton />
          <FormButton
            iconOnly
            icon={LockKeyhole}
            label="Change password"
            fields={PASSWORD_FIELDS}
            onSubmit={changePassword}
            done="Password changed"
          />
        </>
      )}
      <ActionButton iconOnly icon={LogOut} label="Sign out" action={signOut} />
    </div>
  );
}
