#include "src/audio/audio-reader.h"

#include <cmath>
#include <limits>
#include <random>
#include <set>

#include <sndfile.h>

#include "src/audio/resample.h"
#include "src/io/read-bytes.h"
#include "tests/support/external-files.h"
#include "tests/support/temp-dir.h"
#include "tests/support/test-audio.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

Audio ReadAudio(const AudioSource& source) {
  AudioStream stream(source);
  Audio audio{{}, stream.SampleRate()};
  stream.Append(std::numeric_limits<int64_t>::max(), audio.samples);
  return audio;
}

Audio ReadPath(const std::filesystem::path& path) { return ReadAudio({AudioSource::Kind::kFile, path}); }

Audio ReadThroughPipe(const std::filesystem::path& path) {
  return ReadAudio({AudioSource::Kind::kCommand, "cat '" + path.string() + "'"});
}

/// The size of the difference relative to `expected`, or infinity if the lengths differ.
double RelativeError(const std::vector<float>& actual, const std::vector<float>& expected) {
  if (actual.size() != expected.size()) return std::numeric_limits<double>::infinity();
  double error = 0;
  double energy = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    error += std::pow(actual[i] - expected[i], 2);
    energy += std::pow(expected[i], 2);
  }
  return std::sqrt(error / energy);
}

class AudioReader : public testing::Test {
 protected:
  std::filesystem::path Encode(const std::vector<float>& samples, int format, int channels = 1) const {
    std::filesystem::path path = dir_.Path() / "encoded";
    SF_INFO info{};
    info.samplerate = 16000;
    info.channels = channels;
    info.format = format;
    SNDFILE* file = sf_open(path.c_str(), SFM_WRITE, &info);
    EXPECT_EQ(sf_write_float(file, samples.data(), std::ssize(samples)), std::ssize(samples)) << sf_strerror(file);
    sf_close(file);
    return path;
  }

  TempDir dir_;
  std::vector<float> tone_ = Tone(440, 16000, 80000);
};

TEST_F(AudioReader, AveragesChannels) {
  const Audio audio = ReadPath(Encode({0.5, 0.25, 0, -1, 0.5, -1}, SF_FORMAT_WAV | SF_FORMAT_FLOAT, /*channels=*/3));
  EXPECT_THAT(audio.samples, testing::ElementsAre(0.25, -0.5));
}

TEST_F(AudioReader, TakesAChosenChannel) {
  const std::string path = Encode({0.5, 0.25, 0, -1, 0.5, -1}, SF_FORMAT_WAV | SF_FORMAT_FLOAT, /*channels=*/3);
  EXPECT_THAT(ReadAudio({.location = path, .channel = 1}).samples, testing::ElementsAre(0.25, 0.5));
  EXPECT_THAT([&] { ReadAudio({.location = path, .channel = 3}); }, ThrowsError("no channel 3"));
}

TEST_F(AudioReader, PassesOverOtherChunksOfOddSize) {
  const std::string chunk("note\3\0\0\0abc\0", 12);
  std::string bytes = WavBytes(tone_, 8000).insert(36, chunk).insert(12, chunk) + chunk;
  const auto size = static_cast<uint32_t>(bytes.size() - 8);
  bytes.replace(4, 4, reinterpret_cast<const char*>(&size), 4);
  EXPECT_LT(RelativeError(ReadPath(dir_.Write("chunks.wav", bytes)).samples, tone_), 1e-4);
}

TEST_F(AudioReader, IgnoresPlaceholderLengths) {
  for (const char* placeholder : {"\xFF\xFF\xFF\xFF", "\x00\xF0\xFF\x7F"}) {
    const std::string bytes = WavBytes(tone_, 8000).replace(4, 4, placeholder, 4).replace(40, 4, placeholder, 4);
    const Audio audio = ReadPath(dir_.Write("piped.wav", bytes));
    EXPECT_EQ(audio.sample_rate, 8000);
    EXPECT_LT(RelativeError(audio.samples, tone_), 1e-4);
  }
}

TEST_F(AudioReader, NamesTheFileAndTheFault) {
  EXPECT_THAT([&] { ReadPath(dir_.Write("a.wav", "")); }, ThrowsError("a.wav: empty"));
  EXPECT_THAT([&] { ReadPath(dir_.Write("b.wav", "only some words")); }, ThrowsError("b.wav: not readable as audio"));
  EXPECT_THAT([&] { ReadPath(dir_.Write("c.wav", WavBytes(tone_, 1))); }, ThrowsError("c.wav: sample rate 1 "));
  EXPECT_THAT([&] { ReadPath(Encode({0, 0, NAN}, SF_FORMAT_WAV | SF_FORMAT_FLOAT)); },
              ThrowsError("encoded: sample 2 is not finite"));
}

class AudioFormat : public AudioReader, public testing::WithParamInterface<int> {};

TEST_P(AudioFormat, IsReadFromFilesAndPipes) {
  const auto path = Encode(tone_, GetParam());
  const Audio audio = ReadPath(path);
  EXPECT_EQ(audio.sample_rate, 16000);
  EXPECT_LT(RelativeError(audio.samples, tone_), 0.05);
  EXPECT_TRUE(ReadThroughPipe(path).samples == audio.samples);
}

TEST_P(AudioFormat, IsRefusedWhenCutShort) {
  const std::string bytes = ReadFile(Encode(tone_, GetParam()));
  for (size_t tenths = 1; tenths < 10; ++tenths) {
    const auto path = dir_.Write("cut", bytes.substr(0, bytes.size() * tenths / 10));
    EXPECT_THAT([&] { ReadPath(path); }, ThrowsError("cut: ")) << tenths;
  }
}

TEST_P(AudioFormat, DamagedHeadersGiveAnErrorOrBoundedAudio) {
  const std::string intact = ReadFile(Encode(Tone(440, 16000, 2000), GetParam()));
  std::mt19937 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    std::string bytes = intact;
    bytes[random() % 100] = static_cast<char>(random());
    try {
      EXPECT_LT(ReadPath(dir_.Write("damaged", bytes)).samples.size(), 100000);
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("damaged: "));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Containers, AudioFormat,
                         testing::Values(SF_FORMAT_WAV | SF_FORMAT_PCM_16,
                                         SF_FORMAT_WAV | SF_FORMAT_PCM_24 | SF_ENDIAN_BIG,
                                         SF_FORMAT_RF64 | SF_FORMAT_PCM_16, SF_FORMAT_AIFF | SF_FORMAT_PCM_16,
                                         SF_FORMAT_NIST | SF_FORMAT_ULAW, SF_FORMAT_FLAC | SF_FORMAT_PCM_16,
                                         SF_FORMAT_OGG | SF_FORMAT_VORBIS, SF_FORMAT_OGG | SF_FORMAT_OPUS));

TEST_F(AudioReader, ReadsWhatOtherProgramsWrite) {
  const auto folder = FindShared("data/formats");
  if (!folder) GTEST_SKIP() << "the sample files are absent";
  const std::set<std::string> lossy = {"alaw", "lame", "opus", "pcm8", "rate-44100", "rate-8000", "ulaw", "vorbis"};
  const Audio original = ReadPath(*folder / "pcm16.wav");
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(*folder)) {
    SCOPED_TRACE(path);
    const Audio audio = ReadPath(path);
    EXPECT_LE(RelativeError(Resample(audio.samples, audio.sample_rate, original.sample_rate), original.samples),
              lossy.contains(path.stem()) ? 0.3 : 0);
    EXPECT_TRUE(ReadThroughPipe(path).samples == audio.samples);

    // Files written to a pipe do not say how long they should be.
    if (path.stem().string().ends_with("-pipe")) continue;
    const auto half = dir_.Write("half", ReadFile(path).substr(0, file_size(path) / 2));
    EXPECT_THAT([&] { ReadPath(half); }, ThrowsError("half: truncated"));
  }
}

}  // namespace
}  // namespace senone
