import { button } from './dom';

/** Follows the system until the button is pressed. */
export function themeButton(changed: () => void): HTMLButtonElement {
  const system = matchMedia('(prefers-color-scheme: dark)');
  const { dataset } = document.documentElement;
  const apply = (isDark: boolean): void => {
    dataset['theme'] = isDark ? 'dark' : 'light';
    control.textContent = isDark ? 'Light theme' : 'Dark theme';
    changed();
  };
  const control = button({ id: 'theme', title: 'Switch the theme (t)' }, () => apply(dataset['theme'] !== 'dark'));
  system.addEventListener('change', () => apply(system.matches));
  apply(system.matches);
  return control;
}
