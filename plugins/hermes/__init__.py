"""The rtk-like plugin for Hermes, written by `rtk-like init hermes`."""

import json
import logging
import os
import subprocess

BINARY = "rtk-like"


def call(event, session, tool=None, args=None, **extra):
    """The hook's reply to an event, which has the layout of Hermes's shell hooks. Any failure is "no opinion"."""
    try:
        payload = {
            "hook_event_name": event,
            "tool_name": tool,
            "tool_input": args,
            "session_id": session,
            "cwd": os.environ.get("TERMINAL_CWD") or os.getcwd(),
            "extra": {"backend": os.environ.get("TERMINAL_ENV", "local"), **extra},
        }
        argv = [BINARY, "hook", "--host", "hermes"]
        done = subprocess.run(argv, input=json.dumps(payload).encode(), capture_output=True, timeout=10, check=False)
        return json.loads(done.stdout)
    except (OSError, TypeError, ValueError, subprocess.SubprocessError):
        return {}


def before(tool_name, args, session_id="", tool_call_id="", **_):
    reply = call("pre_tool_call", session_id, tool_name, args, tool_call_id=tool_call_id)
    if "warning" in reply:
        logging.getLogger(__name__).warning(reply["warning"])
    return reply if "action" in reply else None


def after(tool_name, args, result, session_id="", tool_call_id="", duration_ms=None, **_):
    if tool_name != "terminal":
        return None
    fields = json.loads(result)
    extra = {"result": fields, "tool_call_id": tool_call_id, "duration_ms": duration_ms}
    reply = call("transform_tool_result", session_id, tool_name, args, **extra)
    return json.dumps({**fields, "output": reply["output"]}, ensure_ascii=False) if "output" in reply else None


def prompt(user_message, session_id="", model="", platform="", **_):
    return call("pre_llm_call", session_id, user_message=user_message, model=model, platform=platform) or None


def register(ctx):
    ctx.register_hook("pre_tool_call", before)
    # Not `transform_terminal_output`: it comes before Hermes masks secrets, and does not say whose call it is.
    ctx.register_hook("transform_tool_result", after)
    ctx.register_hook("pre_llm_call", prompt)
