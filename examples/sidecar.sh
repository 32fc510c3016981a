#!/bin/sh
# Shows each of an agent's tool calls under the words that came before it. Run it in a second terminal. Needs jq.
# After `rtk-like init --trace` it shows every tool, such as AskUserQuestion. Arguments go to `log`: --session ID.
rtk-like log --follow --json "$@" | jq --unbuffered -r '
    def plain: gsub("[[:cntrl:]]"; " ");
    select(.event == "decision")
    | (.intent // empty | "> " + plain), ("\(.tool) [\(.decision)] \(.command // .text // "")" | plain)'
