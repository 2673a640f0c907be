import { useEffect, useLayoutEffect, useRef, useState } from "react";

import { Store, useStore } from "../state/store";
import { get, queryString } from "./client";
import { asFailure, type Failure } from "./failure";
import type { Query } from "./types";

export interface Answer<Data> {
  /** The last one that came, which stays on show while the next is on its way. */
  data?: Data;
  failure?: Failure;
  /** What was asked to get `data`. */
  query: Query;
  isCurrent: boolean;
}

/** How many components are waiting for an answer. */
export const waiting = new Store(0);
const generation = new Store(0);

/** Asks everything again, after a result or the search folders have changed. */
export const refresh = (): void => generation.set(generation.get() + 1);

/**
 * Asks whenever the question changes; a null route asks nothing. One request is under way at a
 * time, so scrolling or dragging cannot queue up work that nobody wants any more.
 */
export function useAnswer<Data>(route: string | null, query: Query = {}, pollMs = 0): Answer<Data> {
  const key = `${useStore(generation)} ${route}?${queryString(query)}`;
  const [last, setLast] = useState<Omit<Answer<Data>, "isCurrent"> & { key?: string }>({ query });
  const [isDue, setDue] = useState(false);
  const isAsking = useRef(false);
  const isCurrent = route === null || last.key === key;

  // Before the browser draws, so that the server works meanwhile.
  useLayoutEffect(() => {
    if (route === null || isAsking.current || (isCurrent && !isDue)) return;
    isAsking.current = true;
    const settle = (outcome: { data: Data } | { failure: Failure }): void => {
      isAsking.current = false;
      setDue(false);
      setLast({ ...outcome, query, key });
    };
    get<Data>(route, query).then(
      (data) => settle({ data }),
      (thrown) => settle({ failure: asFailure(thrown) }),
    );
  }, [route, query, key, isCurrent, isDue]);

  useEffect(() => {
    if (!pollMs || last.failure) return;
    const timer = setTimeout(() => setDue(true), pollMs);
    return () => clearTimeout(timer);
  }, [pollMs, last]);

  useLayoutEffect(() => {
    if (isCurrent) return;
    waiting.set(waiting.get() + 1);
    return () => waiting.set(waiting.get() - 1);
  }, [isCurrent]);

  if (route === null) return { query, isCurrent };
  return { ...last, failure: isCurrent ? last.failure : undefined, isCurrent };
}
