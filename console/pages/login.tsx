import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import { navigate } from "wouter/use-hash-location";
import type { Login } from "../../src/http/session-routes.ts";
import { call, token } from "../api/http.ts";
import { useTakesPasswords } from "../api/queries.ts";
import logo from "../logo.svg";
import { Button, Field, valuesOf } from "../ui/controls.tsx";
import { Failure, Notice } from "../ui/states.tsx";

/** `code` is from the link in the server's banner. */
export function LoginPage({ code }: { code: string | undefined }): ReactNode {
  const [byPassword, setByPassword] = useState(false);
  const takesPasswords = useTakesPasswords();
  const { mutate, reset, error, isPending } = useMutation({
    mutationFn: async (login: Login) => token.set((await call<{ token: string }>("POST", "session", login)).token),
  });
  useEffect(() => {
    document.title = "Log in · Korvet";
    if (code === undefined) return;
    navigate("/", { replace: true });
    mutate({ code });
  }, [code, mutate]);

  return (
    <main className="login">
      <div className="brand">
        <img src={logo} alt="" /> Korvet
      </div>
      <form
        key={String(byPassword)}
        className="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          const values = valuesOf(event.currentTarget);
          mutate(
            byPassword
              ? { name: values("name").trim(), password: values("password") }
              : { token: values("token").trim() },
          );
        }}
      >
        <h1>Log in to the console</h1>
        {token.get() === "" && <Notice>Your session has ended. Log in to go on where you were.</Notice>}
        {byPassword ? (
          <>
            <Field label="User">
              <input name="name" autoComplete="username" required autoFocus />
            </Field>
            <Field label="Password">
              <input name="password" type="password" autoComplete="current-password" required />
            </Field>
          </>
        ) : (
          <Field label="Token" hint={TOKEN_PLACE}>
            <input name="token" type="password" autoComplete="off" required autoFocus />
          </Field>
        )}
        <Failure error={error} />
        <Button type="submit" look="primary" aria-busy={isPending}>
          Log in
        </Button>
        {takesPasswords && (
          <button
            type="button"
            className="link"
            onClick={() => {
              reset();
              setByPassword(!byPassword);
            }}
          >
            Use a {byPassword ? "token" : "password"} instead
          </button>
        )}
        {takesPasswords === false && <small>This server takes no password over plain HTTP.</small>}
      </form>
    </main>
  );
}

const TOKEN_PLACE = (
  <>
    Your own, or the admin token. That is in the file that the server named as it started, by default{" "}
    <code>korvet-data/admin-token</code>, or in <code>KORVET_ADMIN_TOKEN</code>.
  </>
);
