// What the browser remembers for this user, as opposed to what an address passes on.
import { Store, useStore } from "./store";

const stores = new Map<string, Store<unknown>>();

// A browser may refuse storage, as it does in the sandbox where a tracker shows an attachment.
function withStorage(act: (storage: Storage) => unknown): unknown {
  try {
    return act(localStorage);
  } catch {
    return null;
  }
}

export function usePreference<T>(name: string, fallback: T): [T, (value: T) => void] {
  const key = `tine.${name}`;
  let store = stores.get(key);
  if (!store) {
    store = new Store(withStorage((storage) => JSON.parse(storage.getItem(key) ?? "null")));
    stores.set(key, store);
  }
  const { set } = store;
  const value = (useStore(store) as T | null) ?? fallback;
  return [
    value,
    (next) => {
      withStorage((storage) => storage.setItem(key, JSON.stringify(next)));
      set(next);
    },
  ];
}
