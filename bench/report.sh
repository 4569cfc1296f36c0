# shellcheck shell=bash
# What the benchmarks share: a lab, and the table of figures.
# shellcheck source=../lab/session.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lab/session.sh"

row() { printf '%-58s %10s %10s   %s\n' "$@"; }

heading() {
  echo "$1; $(nproc) cores"
  row '' measured target ''
}

# judged NAME VALUE TARGET UNIT
judged() { row "$1" "$2 $4" "$3 $4" "$(if (($2 <= $3)); then echo met; else echo MISSED; fi)"; }

median() { sort -n | awk '{ value[NR] = $1 } END { print value[int((NR + 1) / 2)] }'; }
