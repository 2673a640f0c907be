/** What went wrong, and what to do about it. */
export class Failure extends Error {
  constructor(
    cause: string,
    readonly remedy: string | null = null,
  ) {
    super(cause);
  }
}

export function asFailure(thrown: unknown): Failure {
  if (thrown instanceof Failure) return thrown;
  return new Failure(thrown instanceof Error ? thrown.message : String(thrown));
}
