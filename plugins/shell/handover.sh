# shellcheck shell=bash disable=SC2094
# Forks a subshell for the rest of the host's script, and turns the shell itself into the runner, which is thereby the
# subshell's parent. The lines are joined into one when this is used, so that the shell's messages keep their numbers.

# A subshell loses its parent's traps, so they are noted, to be set again.
trap >|@TRAPS@;
IFS= read -rd '' rtk_like <@TRAPS@ || :;
# zsh would run the subshell at a lower priority.
if [[ -o bgnice ]]; then unsetopt bgnice; rtk_like+='setopt bgnice'; fi;
{
    {
        # This waits until the runner is ready. If the subshell ended sooner, the shell would take its status away.
        { true <@GATE@; } 2>/dev/null || :;
        # A subshell in the background ignores the keyboard's signals.
        trap - @SIGNALS@;
        eval "$rtk_like";
        unset rtk_like;
        eval @REST@;
    } <&9 >&8 2>&1 7>&- 8>&- 9<&- &
    exec @RUNNER@ "$!" <&8 7>&- 8>&- 9<&-;
    # A named pipe can only be opened for writing once it has a reader, which is what 7 is for.
} 7<>@SPOOL@ 8>>@SPOOL@ 9<&0
