/** An expected "no", by the name of Kafka's error code. */
export interface Refusal<Name extends string> {
  readonly kind: "refused";
  readonly error: Name;
  readonly message: string;
}

export function refuse<const Name extends string>(error: Name, message: string): Refusal<Name> {
  return { kind: "refused", error, message };
}
