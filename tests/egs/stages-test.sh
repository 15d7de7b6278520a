source "$(dirname "$0")/support.sh"

mkdir -p digits/recordings
touch digits/recordings/1_theo_{0,5}.wav

# Stands in for the program, to record what a recipe asks of it. The command named by $FAILING fails half way.
export SENONE=$scratch/recorder
cat >"$SENONE" <<'END'
#!/usr/bin/env bash
echo "$*" >>"$scratch/calls"
if [[ $1 == train ]]; then mkdir -p "$3"; else echo "output of $1"; fi
[[ $1 != "${FAILING-}" ]]
END
chmod +x "$SENONE"

# The shared stages, under a recipe whose training options do not move and whose download is a local archive.
tar -czf digits.tar.gz digits
mkdir recipe
cat >recipe/run.sh <<'END'
source "$egs/common/recipe.sh"
get_corpus download "file://${scratch// /%20}/digits.tar.gz"
train --epochs 7
transcribe
score
END
cat >recipe/prepare.sh <<'END'
#!/usr/bin/env bash
echo prepare >>"$scratch/calls"
"$egs/digits/prepare.sh" "$@"
END
chmod +x recipe/prepare.sh

run() { bash recipe/run.sh "$@"; }

# expect_calls "COMMAND..." OPTION...: a run with those options calls just those commands, and prints just the score.
expect_calls() {
  local called
  : >calls
  run "${@:2}" >output
  called=$(cut -d ' ' -f 1 calls | xargs)
  [[ $called == "$1" ]] || fail "wanted '$1', got '$called'"
  expect_lines output 'output of score'
}

# A first run downloads, and hands each command its arguments.
work=$scratch/recipe/work
run --device=cpu -- --seed 3
expect_lines calls prepare "train $work/data/train $work/model --device cpu --epochs 7 --seed 3" \
  "transcribe $work/model $work/data/test --device cpu" "score $work/data/test/text $work/test.hyp"
expect_lines "$work/data/test/wav.scp" "theo-1-0 $work/corpus/recordings/1_theo_0.wav"
expect_lines "$work/test.hyp" 'output of transcribe'

# Finished stages are skipped, until their options, inputs or outputs change.
rm digits.tar.gz
expect_calls "score" --device cpu -- --seed 3
expect_calls "train transcribe score" --device cpu -- --seed 4
expect_calls "train transcribe score" -- --epochs=2
grep --fixed-strings --line-regexp "train $work/data/train $work/model --device auto --epochs=2" calls ||
  fail "the user's --epochs did not replace the recipe's"
echo one >model.toml
expect_calls "train transcribe score" -- --model=model.toml
expect_calls "score" -- --model=model.toml
echo two >model.toml
expect_calls "train transcribe score" -- --model=model.toml
expect_calls "prepare train transcribe score" --corpus digits
expect_calls "score" --corpus "$scratch/digits/"
rm -r "$work/model"
expect_calls "train transcribe score" --corpus digits

# --stage redoes from there, and leaves earlier stages as they were made.
expect_calls "train transcribe score" --stage 3 -- --seed 5
expect_calls "transcribe score" --stage 4
expect_calls "prepare train transcribe score" --stage 4 --corpus digits --work "new work"

# A stage that stopped half way is not finished, nor is anything after it.
FAILING=train expect_failure 1 'Stage 3' run --corpus digits --stage 3
expect_calls "train transcribe score" --corpus digits
FAILING=transcribe expect_failure 1 'Stage 4' run --corpus digits --stage 4
expect_calls "transcribe score" --corpus digits
expect_failure 37 'digits.tar.gz' run --work failed-download
[[ ! -e failed-download/stages/1 ]] || fail "a failed download counts as finished"

expect_failure 2 "unknown option '--epochs'" run --epochs 3
expect_failure 2 '--work needs a value' run --work
expect_failure 2 '--stage takes 1 to 5' run --stage 6
expect_failure 1 'nowhere does not exist' run --corpus nowhere
SENONE=$scratch/absent expect_failure 1 'cannot find the program' run
