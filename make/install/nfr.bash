# Completion of nfr for bash, with the package bash-completion. nfr itself says what may follow.

_nfr() {
  local cur prev words cword answer
  _init_completion -n =: || return
  local program=${words[0]}
  __expand_tilde_by_ref program
  answer=$("$program" --complete "${words[@]:1:cword-1}" "$cur" 2>/dev/null)
  case $answer in
    :files) cur=${cur#*=} _filedir ;;
    :directories) cur=${cur#*=} _filedir -d ;;
    :processes) cur=${cur#*=} _pids ;;
    :program*)
      # Bash has split the words at each = and : as well.
      local before at=0 joined=
      printf -v before %s "${words[@]:0:${answer#* }}"
      while ((${#joined} < ${#before})); do joined+=${COMP_WORDS[at++]}; done
      _command_offset "$at"
      ;;
    ?*)
      mapfile -t COMPREPLY < <(cut -f1 <<<"$answer")
      [[ ${COMPREPLY[0]} == *[=:] ]] && compopt -o nospace
      # Bash replaces only what follows the last = or :.
      local kept=${cur%"${cur##*[=:]}"}
      COMPREPLY=("${COMPREPLY[@]#"$kept"}")
      ;;
  esac
}

complete -F _nfr nfr
