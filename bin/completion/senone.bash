# Completion for bash. The program itself lists its commands and their options; anything else is a file.

_senone() {
  local typed=$2 command=()
  if ((COMP_CWORD > 1)); then
    [[ $typed == -* ]] || return 0
    command=("${COMP_WORDS[1]}")
  fi
  mapfile -t COMPREPLY < <(compgen -W "$("${1/#\~/$HOME}" "${command[@]}" --complete 2>/dev/null | cut -f 1)" -- "$typed")
  # Kaldi's options take their value with no space.
  if [[ ${COMPREPLY[0]-} == *= ]]; then compopt -o nospace; fi
}

complete -o default -F _senone senone
