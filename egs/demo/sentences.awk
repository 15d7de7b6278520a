# Prints the demo's utterances, the same ones on every machine: PART NAME ACCENT+VARIANT SPEED PITCH WORD...

# Park and Miller's generator, because rand() differs between awks. Its products are exact in a double.
function between(low, high) {
  state = state * 16807 % 2147483647
  return low + int(state / 2147483647 * (high - low + 1))
}

# Never repeats itself, so no test sentence is a training sentence.
function new_sentence(   sentence, remaining) {
  do {
    sentence = ""
    for (remaining = between(3, 7); remaining > 0; remaining--) sentence = sentence " " words[between(1, num_words)]
  } while (sentence in used)
  used[sentence] = 1
  return sentence
}

# Every accent meets every variant, `repeats` times.
function print_part(part, variant_list, repeats,   variants, num_variants, a, v, r, speed, pitch) {
  num_variants = split(variant_list, variants)
  for (v = 1; v <= num_variants; v++)
    for (a = 1; a <= num_accents; a++)
      for (r = 1; r <= repeats; r++) {
        speed = between(130, 190)
        pitch = between(30, 70)
        print part, r, accents[a] "+" variants[v], speed, pitch new_sentence()
      }
}

BEGIN {
  state = 20240229
  num_words = split("zero one two three four five six seven eight nine " \
                    "start stop pause play open close turn move call cancel repeat select " \
                    "up down left right forward back next previous louder faster slower " \
                    "red green blue yellow light music window door kitchen garden camera yes please", words)
  num_accents = split("en en-us en-gb-scotland en-gb-x-gbclan en-gb-x-gbcwmd en-gb-x-rp en-029", accents)
  # Breathy and Klatt variants are left out: their noise comes from a generator that espeak-ng may seed from the clock.
  print_part("train", "Andrea Annie anika aunty f1 grandma linda steph " \
                      "Andy Denis Gene Lee Mario Michael john m1 m3 m4 m5 m6 m7 max norbert paul pedro", 4)
  print_part("test", "belinda steph2 Hugo m8 quincy travis", 2)
}
