import type { Solver } from './script';

type Z3 = Awaited<ReturnType<typeof import('z3-solver').init>>;

let loading: Promise<Z3> | undefined;

/** Z3 in the calling thread, which it blocks. It is loaded at the first question, and many proofs ask none. */
export const z3: Solver = {
  async session(work) {
    const { Z3, em } = await (loading ??= import('z3-solver').then(({ init }) => init({ printErr() {} })));
    const configuration = Z3.mk_config();
    const context = Z3.mk_context(configuration);
    Z3.del_config(configuration);
    try {
      // The package's own wrapper of this function would start a thread that no time limit could end.
      return work((commands) =>
        em.ccall('Z3_eval_smtlib2_string', 'string', ['number', 'string'], [context, commands]),
      );
    } finally {
      Z3.del_context(context);
    }
  },
};
