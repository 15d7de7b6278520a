# Stages that resume. The caller sets $work, and $from_stage to a number or to nothing.

: "${work:?}" "${from_stage?}"

# Prints a command and a checksum of each file that it names, so that editing a model file counts as a change.
describe_command() {
  local argument
  for argument; do
    printf '%s\n' "$argument"
    if [[ -f ${argument#--*=} ]]; then cksum <"${argument#--*=}"; fi
  done
}

# stage NUMBER NAME OUTPUT COMMAND...: runs COMMAND, unless that same command has already finished and OUTPUT is still
# there. With $from_stage, that stage and later ones run again, and earlier finished ones stand however they were made.
stage() {
  local number=$1 name=$2 output=$3 record=$work/stages/$1 description other
  shift 3
  description=$(describe_command "$@")
  if [[ -f $record ]] && stage_stands; then
    echo "== Stage $number, $name: finished earlier (--stage $number redoes it)" >&2
    return
  fi

  echo "== Stage $number, $name" >&2
  mkdir -p "$work/stages"
  # Records go before the command starts, so that an interrupted stage and those built on it never pass for finished.
  for other in "$work"/stages/[0-9]; do
    if [[ -f $other ]] && ((${other##*/} >= number)); then rm "$other"; fi
  done
  "$@"
  echo "$description" >"$record"
}

# Part of stage(), whose variables it reads.
stage_stands() {
  if [[ -n $from_stage ]]; then
    ((number < from_stage))
  else
    [[ -e $output && $(<"$record") == "$description" ]]
  fi
}
