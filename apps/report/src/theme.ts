import { button } from './dom';

const NAME = 'defuse-theme';
const YEAR_SECONDS = 365 * 86_400;

/** A watcher's port differs from run to run, and only a cookie holds for all ports. A file can have no cookie. */
const choice = location.protocol.startsWith('http')
  ? {
      read: (): string | undefined => new RegExp(`\\b${NAME}=(\\w+)`).exec(document.cookie)?.[1],
      write: (theme: string): void =>
        void (document.cookie = `${NAME}=${theme}; max-age=${YEAR_SECONDS}; samesite=strict`),
    }
  : {
      read: (): string | undefined => localStorage.getItem(NAME) ?? undefined,
      write: (theme: string): void => localStorage.setItem(NAME, theme),
    };

/** A browser that is told to store nothing throws. */
function ifAllowed<Value>(act: () => Value): Value | undefined {
  try {
    return act();
  } catch {
    return undefined;
  }
}

/** Follows the system until the button is pressed, and from then on remembers. */
export function themeButton(changed: () => void): HTMLButtonElement {
  const system = matchMedia('(prefers-color-scheme: dark)');
  const { dataset } = document.documentElement;
  let chosen = ifAllowed(choice.read);
  const apply = (): void => {
    dataset['theme'] = chosen ?? (system.matches ? 'dark' : 'light');
    control.textContent = dataset['theme'] === 'dark' ? 'Light theme' : 'Dark theme';
    changed();
  };
  const control = button({ id: 'theme', title: 'Switch the theme (t)' }, () => {
    const theme = (chosen = dataset['theme'] === 'dark' ? 'light' : 'dark');
    ifAllowed(() => choice.write(theme));
    apply();
  });
  system.addEventListener('change', apply);
  apply();
  return control;
}
