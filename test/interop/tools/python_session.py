"""Runs snippets of Python for the tests, in one long-lived namespace.

Each line of stdin is {"code", "args"}. The value of the code's last expression goes back as a line of JSON on file
descriptor 1, after a marker, since a JVM may print there too. What JSON lacks goes as text, and bytes as hex.
"""

import ast
import json
import sys

names = {}


def evaluate(code, args):
    names.update(args)
    module = ast.parse(code)
    last = module.body.pop() if isinstance(module.body[-1], ast.Expr) else None
    exec(compile(module, "<test>", "exec"), names)
    return eval(compile(ast.Expression(last.value), "<test>", "eval"), names) if last else None


def plain(value):
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if hasattr(value, "asDict"):
        return plain(value.asDict())
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, (bytes, bytearray)):
        return value.hex()
    if isinstance(value, (int, float)):
        is_exact_in_json = abs(value) < (2**53 if isinstance(value, int) else float("inf"))
        return value if is_exact_in_json else str(value)
    return None if value is None else str(value)


for line in sys.stdin:
    try:
        reply = {"result": plain(evaluate(**json.loads(line)))}
    except Exception as error:
        reply = {"error": f"{type(error).__name__}: {error}"[:4000]}
    print(f"\n@reply {json.dumps(reply)}", flush=True)
