/** Why a loop is left alone. The reason ends the remark that users see. */
export class Refusal {
  constructor(readonly reason: string) {}
}
