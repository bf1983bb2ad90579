/** Values by key, each of which may be asked for before it is set. */
export class DeferredMap<Value> {
  private readonly values = new Map<string, PromiseWithResolvers<Value>>();

  at(key: string): PromiseWithResolvers<Value> {
    const value = this.values.get(key) ?? Promise.withResolvers<Value>();
    this.values.set(key, value);
    return value;
  }
}
