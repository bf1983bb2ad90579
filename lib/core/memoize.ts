/** Caches a result for as long as its argument lives. For the config, that is until a reload. */
export function memoize<Key extends object, Value>(work: (key: Key) => Value): (key: Key) => Value {
  const results = new WeakMap<Key, Value>();
  return (key) => {
    if (!results.has(key)) results.set(key, work(key));
    return results.get(key) as Value;
  };
}
