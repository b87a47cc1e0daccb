import { ChunkedList, jsonList } from '@defuse/graph';
import { MapStore } from './harness';

const newList = () => new ChunkedList(jsonList<string>((item) => item));

test('a list writes only the chunks that no other list has left in the store', async () => {
  const store = new MapStore();
  const common = Array.from({ length: 1000 }, (_, index) => `declaration ${index}`);
  expect((await newList().save(store, common)).length).toBeGreaterThan(2);

  const put = jest.spyOn(store, 'put');
  const keys = await newList().save(store, [...common, 'own']);
  expect(put.mock.calls.flatMap(([entries]) => entries)).toHaveLength(1);
  expect(await newList().load(store, keys)).toEqual([...common, 'own']);

  store.entries.delete(keys[0][0]);
  expect(await newList().load(store, await newList().save(store, common))).toEqual(common);
});
