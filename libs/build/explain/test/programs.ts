export const PARSER = {
  'limits.h': '#define DEPTH 10\n',
  'a.c': `#include "limits.h"
static const int weights[4] = {1, 2, 3, 5};
static int next_token(const char **p) { return *(*p)++ + 1; }
int parse_expr(const char *p) { int a = next_token(&p); return a * next_token(&p); }
int parse_stmt(const char *p) { return parse_expr(p) + parse_expr(p + 2); }
__attribute__((noinline)) int weigh(int i) { return weights[i & 3]; }
int total(int n) { return weigh(n) + weigh(n + 1); }
static int is_deep(int x) { return x > DEPTH; }
int check(int x) { return is_deep(x) + is_deep(x * x); }
int calls;
`,
};

export const PLUGIN = `import { definePass } from 'defuse-build';
export default definePass({ name: 'counter', run(fn, context) { context.remark('missed', 'saw ' + fn.blocks.length + ' blocks'); return 'nothing'; } });
`;
