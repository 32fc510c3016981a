#!/bin/sh
# A hook script in the style written for RTK, for a host that speaks the generic dialect. Needs jq.
# It says nothing unless the line changes or is stopped, and lets the call go ahead if rtk is missing.
command -v rtk >/dev/null || exit 0

payload=$(cat)
line=$(printf '%s' "$payload" | jq -r '.tool_input.command // empty')
[ -n "$line" ] || exit 0

block() {
    jq -n --arg reason "$(rtk rewrite "$line" 2>&1 >/dev/null)$1" '{decision: "block", reason: $reason}'
}

new=$(rtk rewrite "$line" 2>/dev/null)
case $? in
0) printf '%s' "$payload" | jq --arg new "$new" '{decision: "allow", modifiedInput: (.tool_input + {command: $new})}' ;;
2) block "" ;;
3) block " A person must run or permit the command." ;;
esac
