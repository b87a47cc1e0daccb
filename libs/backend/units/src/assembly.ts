/** What a piece of assembly does beyond the statement that holds it. */

export const READS_A_FILE = /\.(?:incbin|include)\b/i;
/** It changes how all later code is laid out or described. */
export const GOVERNS_ALL_CODE = /\.(?:cfi_sections|bundle_align_mode)\b/i;

const STATEMENT = '(?:^|[\\n;:]|\\*/)\\s*';
/** A label that is no number and not made unique, or a name for a value or a register. */
const NAMING = new RegExp(`${STATEMENT}[A-Za-z_.][\\w.]*\\s*(?::(?![\\w[$%(-])|=|\\.req\\b)`, 'i');
const DIRECTIVE = new RegExp(`${STATEMENT}\\.([\\w.]+)(?![\\w.$])`, 'g');
/** These only put bytes where they stand, or steer the statement's own text. */
const PASSING = new RegExp(
  '^(?:[248]?byte|short|[hx]?word|value|long|int|quad|octa|float|single|double|[su]leb128|asci[iz]|string|zero|space|skip|' +
    'fill|nops?|(?:p2|b)?align[wl]?|inst(?:\\.[nw])?|ltorg|pool|rept|irpc?|endr|if(?:n?[bc]|eqs?|nes?|[gl][et])?|else|elseif|endif|' +
    'err|error|warning|cfi_(?!sections)\\w+|(?:intel|att)_syntax|syntax|tlsdesccall)$',
  'i',
);

/** Whether it has a directive or a label whose effect may outlast the statement. */
export function isLasting(template: string): boolean {
  return NAMING.test(template) || [...template.matchAll(DIRECTIVE)].some(([, name]) => !PASSING.test(name));
}

const REBINDING = new RegExp(
  `${STATEMENT}(?:\\.(?:symver|set|equ|equiv|eqv|thumb_set|weakref)\\s+"?([\\w.$]+)|\\.weak\\s+([\\w.$", \\t]+)|([\\w.$]+)\\s*=)`,
  'gi',
);

/** The symbols whose every use in the file the assembly sends elsewhere, or makes weak. */
export function reboundNames(assembly: string): Set<string> {
  const lists = [...assembly.matchAll(REBINDING)].map(([, renamed, weak, assigned]) => renamed ?? weak ?? assigned);
  return new Set(lists.flatMap((list) => list.match(/[\w.$]+/g) ?? []));
}
