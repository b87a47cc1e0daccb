import { runOk } from '@defuse/testing';
import { indexModule, Layout, Planner, scanModule } from '../src';

const MODULE = `define void @f(ptr %0) {
  store i8 0, ptr %0, align 1, !DIAssignID !0, !note !1
  call void @g()
  ret void
}

declare void @g()

!0 = distinct !DIAssignID()
!1 = distinct !{!2}
!2 = !{!"shared"}
`;

test('metadata stands before the functions of a unit, and its assignments after them', async () => {
  const layout = new Layout(indexModule(scanModule(MODULE)), true);
  const unit = await new Planner(layout).simplifyUnit(layout.functions[0], []).text();
  const order = ['!{!"shared"}', 'distinct !{', 'define ', 'declare ', 'distinct !DIAssignID'];
  expect(unit.match(/!\{!"shared"\}|distinct !(?:\{|DIAssignID)|^de\w+ /gm)).toEqual(order);
  expect(runOk('opt-19', ['-S', '-disable-verify'], { input: unit })).toMatch(/store .* !note !\d/);
});
