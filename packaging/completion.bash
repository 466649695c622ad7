# shellcheck shell=bash
# Completes commands and flags from the program's own help; anything else is a file name.
_perfsift() {
  local word=${COMP_WORDS[COMP_CWORD]} commands command choices
  commands=$("$1" --help | sed -n '/^Commands:/,/^$/s/^  \(\S* \?\S*\).*/\1/p')
  read -ra command < <(awk -v name="${COMP_WORDS[1]}" '$1 == name' <<<"$commands")
  if [ "$COMP_CWORD" = 1 ]; then
    choices=$(cut -d' ' -f1 <<<"$commands")
  elif [ "$COMP_CWORD" -le ${#command[@]} ]; then
    choices=${command[1]}
  elif [[ $word == -* ]]; then
    choices=$("$1" "${command[@]}" --help 2>/dev/null | sed -n 's/^  \(-., \|    \)\(--[a-z0-9-]*\).*/\2/p')
  else
    return
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _perfsift perfsift
