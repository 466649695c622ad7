# shellcheck shell=bash
# The program lists its commands and flags; anything else is a file name.
_perfsift() {
  mapfile -t COMPREPLY < <("$1" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null | cut -f1)
}
complete -o default -F _perfsift perfsift
