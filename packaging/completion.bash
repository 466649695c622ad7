# shellcheck shell=bash
# Completes commands and flags from the program's own help; anything else is a file name.
_perfsift() {
  local word=${COMP_WORDS[COMP_CWORD]} command=("${COMP_WORDS[@]:1:1}") choices
  [[ ${command[*]} == @(mem|c2c) ]] && command+=(report)
  if [ "$COMP_CWORD" = 1 ]; then
    choices=$("$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z0-9-]*\).*/\1/p')
  elif [ "$COMP_CWORD" -le ${#command[@]} ]; then
    choices=report
  elif [[ $word == -* ]]; then
    choices=$("$1" "${command[@]}" --help 2>/dev/null | sed -n 's/^  \(-., \|    \)\(--[a-z0-9-]*\).*/\2/p')
  else
    return
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _perfsift perfsift
