/**
 * Each process holds one lease, and each owned log or table records a lease and an epoch. A claim succeeds when the
 * recorded lease has ended or is the claimer's own, and raises the epoch, which fences every earlier handle.
 * Expiry gives liveness; epochs give safety. A restarted broker ends its earlier self's lease at once.
 */
export type Claim<T extends Owned> =
  | { readonly kind: "owned"; readonly handle: T }
  | { readonly kind: "held"; readonly holder: string; readonly expiresInMs: number };

export interface Owned {
  /** Higher than that of every earlier claim. The first is 0. */
  readonly epoch: number;
  /**
   * Resolves if a check begun after this call finds the handle still the owner, and rejects otherwise. Call it before
   * an answer from memory that would do harm if stale. Concurrent calls share a check.
   */
  confirm(): Promise<void>;
}
