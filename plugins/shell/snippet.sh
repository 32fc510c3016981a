# shellcheck shell=bash
# Asks what to do with the rest of the host's script, and does it. A binary that is missing, broken or older gives no
# answer, and the script then goes on as it is. The binary gets the host's stream as its input, to see what that is.
# The comments are left out when this is written, and the rest has to stay one line.
: rtk-like; if rtk_like=$(exec @BINARY@ run --route=@HOST@ "${BASH_EXECUTION_STRING-}${ZSH_EXECUTION_STRING-}" <&2 2>/dev/null); then eval "$rtk_like"; fi; unset rtk_like
