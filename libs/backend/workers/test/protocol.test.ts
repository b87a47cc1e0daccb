import { Random } from '@defuse/testing';
import { decodeJob, decodeReply, encodeJob, encodeReply, MessageReader } from '../src/worker/protocol';

test.each([1, 2, 3, 4, 5])('messages survive any cut into chunks (seed %i)', (seed) => {
  const random = new Random(seed);
  const jobs = Array.from({ length: 40 }, (_, index) => ({
    stage: 'generate',
    subject: random.pick(['f', 'größe']),
    unit: random.pick(['', 'a', 'é']).repeat(random.between(0, 50)) + index,
  }));
  const stream = Buffer.concat(jobs.map(encodeJob));
  const [reader, received] = [new MessageReader(), []];
  for (let at = 0; at < stream.length;) {
    const chunk = stream.subarray(at, (at += random.between(1, random.pick([3, 20, 400]))));
    received.push(...reader.add(chunk).map(decodeJob));
  }
  expect(received).toEqual(jobs);
});

test('a reply holds any bytes, or a failure', () => {
  const replies = [
    { bytes: Buffer.from([0, 255, 128, 10]), ms: 1.5 },
    { bytes: Buffer.alloc(0), ms: 0 },
    { failure: 'diagnostic', message: 'für\nzwei Zeilen' },
  ];
  expect(new MessageReader().add(Buffer.concat(replies.map(encodeReply))).map(decodeReply)).toEqual(replies);
});
