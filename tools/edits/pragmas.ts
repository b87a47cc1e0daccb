/** Pragmas and directives that leave state behind, and code whose meaning shows that state. */
import type { Random } from '@defuse/testing';

/** The macros that programs, edits and command lines define and take away. */
export const SWITCHES = ['TRACE', 'LIMIT', 'MODE'];

/** A pragma, and the one that ends its effect. */
type Region = readonly [open: string, close?: string];

export function pickPragma(random: Random): Region {
  const macro = random.pick(SWITCHES);
  const warning = random.pick(['unused-variable', 'division-by-zero', 'unused-function', 'shadow']);
  const severity = random.pick(['ignored', 'ignored', 'warning', 'error']);
  return random.pick<Region>([
    ['GCC visibility push(hidden)', 'GCC visibility pop'],
    ['pack(push, 1)', 'pack(pop)'],
    ['pack(2)', 'pack()'],
    ['ms_struct on', 'ms_struct off'],
    ['clang diagnostic push', 'clang diagnostic pop'],
    [`GCC diagnostic ${severity} "-W${warning}"`],
    [`push_macro("${macro}")`, `pop_macro("${macro}")`],
    [`clang ${random.pick(['deprecated', 'deprecated', 'final', 'restrict_expansion'])}(OLD)`],
    ['GCC poison banned'],
    ['clang section data="own_data" text="own_text"', 'clang section data="" text=""'],
    ['clang optimize off', 'clang optimize on'],
    ['clang attribute push(__attribute__((cold)), apply_to = function)', 'clang attribute pop'],
    ['STDC FP_CONTRACT OFF', 'STDC FP_CONTRACT DEFAULT'],
    ['float_control(except, on, push)', 'float_control(pop)'],
    ['weak late'],
    ['redefine_extname late renamed'],
    ['GCC system_header'],
    ['GCC push_options', 'GCC pop_options'],
  ]);
}

export function spellPragma(random: Random, pragma: string): string {
  return random.chance(0.25) ? `_Pragma(${JSON.stringify(pragma)})` : `#pragma ${pragma}`;
}

export function pickDirectives(random: Random): string[] {
  const macro = random.pick(SWITCHES);
  return random.pick([
    [`#undef ${macro}`],
    [`#undef ${macro}`, `#define ${macro} ${random.between(1, 99)}`],
    [`#ifndef ${macro}`, `#define ${macro} ${random.between(1, 99)}`, '#endif'],
    ['#if 0', "it's not code {", '#endif'],
  ]);
}

/** Definitions at file scope. Those that compute something print it before `main` runs. */
export function pickProbe(random: Random, id: string): string[] {
  const prints = (value: string, ...before: string[]): string[] => [
    `__attribute__((constructor)) static void ${id}_print(void) {`,
    ...before,
    `  __builtin_printf("${id} %d\\n", (int)(${value}));`,
    '}',
  ];
  const macro = random.pick(SWITCHES);
  const showsMacro = [`#ifdef ${macro}`, ...prints(macro), '#else', ...prints('-1'), '#endif'];
  const inC = (line: string): string[] => ['#ifdef __cplusplus', 'extern "C"', '#endif', line];
  return random.pick([
    showsMacro,
    showsMacro,
    [`#pragma pop_macro("${macro}")`, ...showsMacro],
    [`int ${id}_data = 3;`, `int ${id}(int x) {`, `  return x + ${id}_data;`, '}'],
    [`double ${id}(double a, double b) {`, '  return a * b + 1;', '}'],
    [`struct ${id} { char a; int b : 3; short c : 2; long d; };`, ...prints(`sizeof(struct ${id})`)],
    prints(random.pick(['__COUNTER__', '__LINE__', '__LINE__', '__builtin_COLUMN()', 'sizeof __FILE__'])),
    prints('OLD'),
    [
      '#if defined __cplusplus && !defined LATER',
      '#define LATER',
      'struct shapes::Later { enum { FIRST } kind; };',
      ...prints('sizeof(Later) + MOST'),
      '#endif',
    ],
    prints('CHOICE + CONFIGURED + OPTIONAL'),
    prints('1', `  int ${random.pick(['spare', 'spare', 'banned'])};`),
    ['#pragma clang diagnostic pop', ...prints('2', '  int spare;')],
    ['#include "own.h"'],
    ['#ifndef LATE', '#define LATE', ...inC('int late(void) { return 4; }'), '#endif'],
    [
      `static struct { int a; } ${id}_cells[1];`,
      `static int ${id}(__typeof__(${id}_cells) cells) {`,
      '  return __builtin_printf("%s", __PRETTY_FUNCTION__) + cells->a;',
      '}',
      ...prints(`${id}(${id}_cells)`),
    ],
    [`__attribute__((section("own_shared"))) int ${id} = 1;`],
  ]);
}
