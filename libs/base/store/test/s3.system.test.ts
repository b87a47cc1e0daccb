import { createServer } from 'node:http';
import { loadRemote } from '@defuse/store';
import { removeScratchFolders } from '@defuse/testing';
import { hasS3Server, listen, startS3, stopServers } from '../../../../tools/harness/servers';
import { build } from './build';

afterAll(stopServers);
afterAll(removeScratchFolders);
if (!hasS3Server) console.warn('SeaweedFS is not installed, so the tests against S3 are skipped');

(hasS3Server ? describe : describe.skip)('a real S3 server', () => {
  let url;
  beforeAll(async () => ({ url } = await startS3()));
  const as = (user, prefix, rest = {}) => ({
    DEFUSE_REMOTE: `s3://cache/${prefix}`,
    DEFUSE_REMOTE_TIMEOUT: '30',
    AWS_ENDPOINT_URL: url,
    AWS_ACCESS_KEY_ID: user,
    AWS_SECRET_ACCESS_KEY: `${user}-secret`,
    ...rest,
  });

  test.each(['', 'plain', "a b/é+(1)!'*=/"])('a fresh machine gets what another put under %j', async (prefix) => {
    const names = [`${prefix}a`, `${prefix}b`];
    expect(await build(as('writer', prefix), names)).toMatchObject({ rebuilt: names, warnings: [], uploaded: 2 });
    expect(await build(as('writer', prefix), names)).toMatchObject({ rebuilt: [], warnings: [], requests: 2 });
    expect(await build(as('writer', `${prefix}-other`), names)).toMatchObject({ rebuilt: names });
  });

  test('a branch reads main, and a reader writes nothing', async () => {
    const main = { DEFUSE_REMOTE_NAMESPACES: 'main' };
    await build(as('writer', 'ns', main), ['a']);
    const branch = as('writer', 'ns', { DEFUSE_REMOTE_NAMESPACES: 'pr/1,main' });
    expect(await build(branch, ['a', 'b'])).toMatchObject({ rebuilt: ['b'], uploaded: 1, warnings: [] });
    expect(await build(as('reader', 'ns', { ...main, DEFUSE_REMOTE_READONLY: '1' }), ['a', 'b'])).toMatchObject({
      rebuilt: ['b'],
      uploaded: 0,
      warnings: [],
    });
    expect(await build(as('reader', 'ns', main), ['a', 'b'])).toMatchObject({
      rebuilt: ['b'],
      warnings: [expect.stringMatching(/403 to PUT.*not uploading/)],
    });
  });

  test.each([
    ['a wrong secret', { AWS_SECRET_ACCESS_KEY: 'hunter2' }],
    ['no credentials', { AWS_ACCESS_KEY_ID: '', AWS_SECRET_ACCESS_KEY: '' }],
  ])('%s costs one warning', async (_, rest) => {
    const { warnings, requests } = await build(as('writer', 'refused', rest), ['a']);
    expect({ warnings, requests }).toEqual({
      warnings: [expect.stringMatching(/^shared cache s3:..cache: answered 403 to GET: check AWS_ACCESS_KEY_ID/)],
      requests: 1,
    });
    expect(warnings.join()).not.toContain('hunter2');
  });
});

test('an endpoint that hangs is given up, and is sent the session token and no bearer token', async () => {
  const seen = [];
  const port = await listen(createServer((request) => seen.push(request.headers)));
  const { warnings } = await build(
    {
      DEFUSE_REMOTE: 's3://cache',
      DEFUSE_REMOTE_TOKEN: 'bearer',
      DEFUSE_REMOTE_TIMEOUT: '1',
      AWS_ENDPOINT_URL: 'http://127.0.0.1:1',
      AWS_ENDPOINT_URL_S3: `http://127.0.0.1:${port}`,
      AWS_REGION: 'eu-north-1',
      AWS_ACCESS_KEY_ID: 'id',
      AWS_SECRET_ACCESS_KEY: 'secret',
      AWS_SESSION_TOKEN: 'session',
    },
    ['a'],
  );
  expect(warnings).toEqual([expect.stringContaining('building without it')]);
  expect(seen[0]).toMatchObject({
    'x-amz-security-token': 'session',
    authorization: expect.stringMatching(/^AWS4-HMAC-SHA256 Credential=id.\d+.eu-north-1.s3/),
  });
});

test.each([
  [{ DEFUSE_REMOTE: 's3://team/a/b' }, 'https://team.s3.us-east-1.amazonaws.com/a/b'],
  [{ DEFUSE_REMOTE: 's3://a.b/c', AWS_DEFAULT_REGION: 'eu-west-1' }, 'https://s3.eu-west-1.amazonaws.com/a.b/c'],
  [{ DEFUSE_REMOTE: 's3://team', AWS_ENDPOINT_URL: 'http://store:9000/s3/' }, 'http://store:9000/s3/team'],
  [{ DEFUSE_REMOTE: 's3://id:secret@team' }, /must be s3:..BUCKET/],
  [{ DEFUSE_REMOTE: 's3://team', AWS_ACCESS_KEY_ID: 'id' }, /must both be set/],
  [{ DEFUSE_REMOTE: 's3://team', AWS_REGION: 'x/y' }, /names no region/],
  [{ DEFUSE_REMOTE: 's3://team', AWS_ENDPOINT_URL: 'store:9000' }, /AWS_ENDPOINT_URL is not a valid URL/],
])('%j', async (env, expected) => {
  const { remoteSettings } = await loadRemote();
  if (expected instanceof RegExp) expect(() => remoteSettings(env)).toThrow(expected);
  else
    expect(
      remoteSettings(env)
        .url.href.replace(/(?<!:|:\/)\/+/g, '/')
        .replace(/\/$/, ''),
    ).toBe(expected);
});
