#!/usr/bin/env bash
# Trains a monophone and then a triphone GMM system in gmm/, with its decoding graph, and writes the networks' targets.

source "$(dirname "$0")/step.sh"
need_kaldi
begin_step WORK 1 "$@"
log_to log/gmm.log
mkdir -p gmm targets

model=gmm/final.mdl
features=ark:mfcc/fit.ark

compile_graphs() {
  compile-train-graphs --read-disambig-syms=lang/marks.int gmm/tree "$model" lang/L.fst \
    "ark:lang/$1.int" "ark:gmm/$1.fsts"
}

align() {
  gmm-align-compiled --acoustic-scale=0.1 --self-loop-scale=0.1 --beam=10 --retry-beam=40 \
    "$model" "ark:gmm/$1.fsts" "ark:mfcc/$1.ark" "ark:gmm/$1.ali"
}

# estimate PASSES ALIGN_EVERY GAUSSIANS: the Gaussians grow to that number over the first two thirds of the passes.
estimate() {
  local pass growing=$(($1 * 2 / 3))
  for ((pass = 1; pass <= $1; pass++)); do
    gmm-acc-stats-ali "$model" "$features" ark:gmm/fit.ali gmm/stats
    gmm-est --power=0.25 --mix-up=$((pass < growing ? $3 * pass / growing : $3)) "$model" gmm/stats "$model"
    if ((pass % $2 == 0)); then align fit; fi
  done
}

say "training monophones"
gmm-init-mono --shared-phones=lang/sounds.int --train-feats="$features" lang/topo 39 "$model" gmm/tree
compile_graphs fit
align-equal-compiled ark:gmm/fit.fsts "$features" ark:gmm/fit.ali
estimate 6 1 0
estimate 18 3 1000

say "training triphones"
# Phone 1 is silence, which needs no context.
acc-tree-stats --ci-phones=1 "$model" "$features" ark:gmm/fit.ali gmm/tree.stats
cluster-phones gmm/tree.stats lang/sounds.int gmm/questions.int
cat lang/places.int >>gmm/questions.int
compile-questions lang/topo gmm/questions.int gmm/questions
sed 's/^/shared split /' lang/sounds.int >gmm/roots
build-tree --max-leaves=500 gmm/tree.stats gmm/roots gmm/questions lang/topo gmm/tree
mv "$model" gmm/mono.mdl
mv gmm/fit.ali gmm/mono.ali
gmm-init-model gmm/tree gmm/tree.stats lang/topo "$model"
convert-ali gmm/mono.mdl "$model" gmm/tree ark:gmm/mono.ali ark:gmm/fit.ali
compile_graphs fit
estimate 18 6 4000
compile_graphs dev
align dev

fsttablecompose lang/L.fst lang/G.fst | fstdeterminizestar --use-log=true | fstminimizeencoded | fstpushspecial |
  fstcomposecontext --read-disambig-syms=lang/marks.int gmm/contexts | fstarcsort >gmm/CLG.fst
make-h-transducer --disambig-syms-out=gmm/marks.int gmm/contexts gmm/tree "$model" gmm/H.fst
fsttablecompose gmm/H.fst gmm/CLG.fst | fstdeterminizestar --use-log=true | fstrmsymbols gmm/marks.int |
  fstrmepslocal | fstminimizeencoded | add-self-loops --self-loop-scale=0.1 "$model" - gmm/HCLG.fst

ali-to-pdf "$model" 'ark:cat gmm/fit.ali gmm/dev.ali |' ark:targets/pdfs.ark
ali-to-post ark:targets/pdfs.ark ark:targets/posteriors.ark
hmm-info "$model" | awk '/pdfs/ { print $NF }' >targets/classes
ali-to-pdf "$model" ark:gmm/fit.ali ark:- | analyze-counts --counts-dim="$(<targets/classes)" ark:- targets/counts
