import { Builder, definePass, functionType, m, match, valueFacts, voidType } from 'defuse-build';

const division = m.where(
  m.binary(m.any(), m.any('divisor')),
  ({ opcode, type }) => ['udiv', 'sdiv', 'urem', 'srem'].includes(opcode) && type.kind === 'integer',
);

export default definePass({
  name: 'checked-division',
  description: 'Calls a handler before a division by zero',
  parameters: {
    handler: { type: 'string', default: 'abort', description: 'a function that takes nothing and does not return' },
  },
  run(fn, context) {
    const facts = context.get(valueFacts);
    // Ask first and change afterwards, since a change makes the analysis stale.
    const doubtful = fn.instructions.flatMap((instruction) => {
      const found = match(instruction, division);
      if (!found) return [];
      if (facts.range(found.divisor, instruction).unsignedMin === 0n) return { instruction, divisor: found.divisor };
      context.remark('missed', `the divisor of this ${instruction.opcode} is never zero`);
      return [];
    });

    for (const { instruction, divisor } of doubtful) {
      const handler = context.module.getOrAddFunction(context.parameters.handler, functionType(voidType, []));
      const builder = Builder.before(instruction);
      const head = builder.block;
      const safe = head.splitBefore(instruction, 'divide');
      const failed = fn.addBlock('by.zero');
      builder.atEnd(head).condBr(builder.icmp('eq', divisor, 0), failed, safe);
      builder.atEnd(failed).call(handler, []);
      builder.unreachable();
      context.remark('applied', `checked the divisor of this ${instruction.opcode}`);
    }
    return doubtful.length > 0 ? 'control-flow' : 'nothing';
  },
});
