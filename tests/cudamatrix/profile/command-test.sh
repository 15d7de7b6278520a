# command-test.sh SENONE: --profile-out from the command line.

senone=$(realpath "$1")
# shellcheck source=../../egs/support.sh
source "$(dirname "$0")/../../egs/support.sh"

# The folder is tried first: DATA does not exist either.
touch file
expect_failure 1 "cannot write a profile in 'file/reports'" "$senone" train DATA OUT --profile-out file/reports

"$senone" bench train --workload dnn-256 --seconds 0 --profile-out 'new <folder>' 2>log
grep --quiet '^layer1 ' log || fail "the table by layer was not printed"
expect_lines <(LC_ALL=C ls -A 'new <folder>') dnn-256.html dnn-256.json dnn-256.trace.json
grep --quiet --fixed-strings 'new &#60;folder&#62;' 'new <folder>/dnn-256.html' || fail "the page lacks the command"
