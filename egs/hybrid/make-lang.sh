#!/usr/bin/env bash
# Makes lang/: the symbols, the HMMs' shape, the lexicon's transducer and a unigram model of the training text.

source "$(dirname "$0")/step.sh"
need_kaldi
begin_step WORK 1 "$@"
log_to log/lang.log
mkdir -p lang

number() { awk 'BEGIN { print "<eps>", 0 } { print $1, NR }'; }

# Each phone gets its place in the word: beginning, inside, end or alone. Each pronunciation ends in a mark that tells
# it from its homophones.
awk '{ phones = ""
    for (i = 2; i <= NF; i++) phones = phones " " $i "_" (NF == 2 ? "A" : i == 2 ? "B" : i == NF ? "E" : "I")
    print $1 phones, "#" (++homophones[phones]) }' data/lexicon.txt >lang/lexicon.txt
cut -d ' ' -f 1 lang/lexicon.txt | sort -u | number >lang/words.txt
{
  echo SIL
  awk '{ for (i = 2; i < NF; i++) print $i }' lang/lexicon.txt | sort -u
  awk '{ print $NF }' lang/lexicon.txt | sort -u
} | number >lang/phones.txt
awk '/^#/ { print $2 }' lang/phones.txt >lang/marks.int

# group_phones 1|2: a line of phones' numbers for each sound, or for each place in the word.
group_phones() {
  awk -v part="$1" 'NR > 1 && !/^#/ { split($1, name, "_"); group[name[part]] = group[name[part]] " " $2 }
    END { for (key in group) print group[key] }' lang/phones.txt | sort -n
}
group_phones 1 >lang/sounds.int
group_phones 2 >lang/places.int

# Every phone is three states in a row.
{
  echo "<Topology> <TopologyEntry> <ForPhones> $(xargs <lang/sounds.int) </ForPhones>"
  for state in 0 1 2; do
    echo "<State> $state <PdfClass> $state <Transition> $state 0.75 <Transition> $((state + 1)) 0.25 </State>"
  done
  echo "<State> 3 </State> </TopologyEntry> </Topology>"
} >lang/topo

# From state 0, silence or nothing leads to state 1. There the utterance ends, or a word leads back.
awk 'BEGIN { print 0, 1, "SIL <eps>", log(2); print 0, 1, "<eps> <eps>", log(2); print 1; states = 1 }
  {
    from = 1
    for (i = 2; i <= NF; i++) {
      to = i < NF ? ++states : 0
      print from, to, $i, (i == 2 ? $1 : "<eps>")
      from = to
    }
  }' lang/lexicon.txt | fstcompile --isymbols=lang/phones.txt --osymbols=lang/words.txt |
  fstarcsort --sort_type=olabel >lang/L.fst

for part in fit dev; do
  awk 'NR == FNR { id[$1] = $2; next }
    {
      for (i = 2; i <= NF; i++) {
        if (!($i in id)) { print FILENAME ": " $1 ": the lexicon lacks " $i | "cat >&2"; exit 1 }
        $i = id[$i]
      }
      print
    }' lang/words.txt "data/$part/text" >"lang/$part.int"
done

# Each word is counted once more than it is said, so that none is impossible.
awk 'NR == FNR { if ($2 > 0) { count[$2] = 1; total++; words++ } next }
  { for (i = 2; i <= NF; i++) count[$i]++; total += NF; ends++ }
  END {
    for (word = 1; word <= words; word++) print 0, 0, word, word, log(total / count[word])
    print 0, log(total / ends)
  }' lang/words.txt lang/fit.int | fstcompile >lang/G.fst
