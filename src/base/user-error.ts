/** A failure that the person running Korvet can put right. The command prints its cause and fix, and no stack trace. */
export class UserError extends Error {
  readonly fix: string;

  constructor(problem: string, fix: string, options?: ErrorOptions) {
    super(problem, options);
    this.name = "UserError";
    this.fix = fix;
  }
}
