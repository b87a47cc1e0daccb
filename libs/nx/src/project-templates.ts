/** What the generators of projects write. A library's header serves both languages. */

export type Language = 'c' | 'cpp';

const greetingOf = (library: string): string => `${library.replaceAll('-', '_')}_greeting`;

export function librarySources(name: string, language: Language): Record<string, string> {
  const body =
    language === 'c'
      ? `\nconst char *${greetingOf(name)}(void) {\n  return "Hello from ${name}";\n}\n`
      : `\n#include <string>\n\nconst char *${greetingOf(name)}() {
  static const std::string greeting = std::string("Hello from ") + "${name}";
  return greeting.c_str();
}\n`;
  return {
    [`include/${name}.h`]: `#pragma once

#ifdef __cplusplus
extern "C" {
#endif

const char *${greetingOf(name)}(void);

#ifdef __cplusplus
}
#endif
`,
    [`src/${name}.${language}`]: `#include "${name}.h"\n${body}`,
  };
}

export function applicationSources(name: string, language: Language, used: readonly string[]): Record<string, string> {
  const isC = language === 'c';
  const includes = [isC ? '<stdio.h>' : '<iostream>', ...used.map((library) => `"${library}.h"`)];
  const lines = [`"Hello from ${name}"`, ...used.map((library) => `${greetingOf(library)}()`)];
  return {
    [`src/main.${language}`]: [
      ...includes.map((header) => `#include ${header}`),
      '',
      `int main(${isC ? 'void' : ''}) {`,
      ...lines.map((line) => (isC ? `  puts(${line});` : `  std::cout << ${line} << '\\n';`)),
      '  return 0;',
      '}\n',
    ].join('\n'),
  };
}
