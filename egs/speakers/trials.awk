# trials.awk SPK2GENDER SPK2AGE TEXT UTT2SPK: prints every pair of utterances that share their speakers' sex and age
# group (under 16, or not) but not their text, in Kaldi's form.

FILENAME == ARGV[1] { group[$1] = $2 }
FILENAME == ARGV[2] { group[$1] = group[$1] ($2 < 16) }
FILENAME == ARGV[3] { key = $1; $1 = ""; words[key] = $0 }
FILENAME == ARGV[4] {
  keys[FNR] = $1
  speakers[FNR] = $2 ""
  for (i = 1; i < FNR; ++i) {
    if (group[speakers[i]] == group[$2] && words[keys[i]] != words[$1])
      print keys[i], $1, (speakers[i] == speakers[FNR] ? "target" : "nontarget")
  }
}
