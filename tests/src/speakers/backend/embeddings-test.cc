#include "src/speakers/backend/embeddings.h"

#include "tests/support/temp-dir.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

Embeddings EmbeddingsOfText(std::string_view archive) {
  const TempDir dir;
  return ReadEmbeddings("ark:" + dir.Write("x.ark", archive).string());
}

TEST(Embeddings, KeepTheOrderOfTheTable) {
  const Embeddings embeddings = EmbeddingsOfText("b [ 1 2 ]\ne\u0301 [ 3 4 ]\na [ 5 6 ]\n");
  EXPECT_THAT(embeddings.keys, testing::ElementsAre("b", "\u00e9", "a"));
  EXPECT_EQ(embeddings.dim, 2);
  EXPECT_THAT(embeddings.values, testing::ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Embeddings, FaultsAreNamed) {
  EXPECT_THAT([] { EmbeddingsOfText("a [ 1 ]\nb [ 1 ]\na [ 2 ]\n"); }, ThrowsError("x.ark: duplicate key 'a'"));
  EXPECT_THAT([] { EmbeddingsOfText("a [ 1 ]\nb [ 1 2 ]\n"); }, ThrowsError("x.ark: 'b' has 2 values but 'a' has 1"));
  EXPECT_THAT([] { EmbeddingsOfText("a [ 1 nan ]\n"); }, ThrowsError("x.ark: 'a' holds nan at index 1"));
  EXPECT_THAT([] { EmbeddingsOfText("a [ -inf ]\n"); }, ThrowsError("'a' holds -inf at index 0"));
  EXPECT_THAT([] { EmbeddingsOfText("a [ ]\n"); }, ThrowsError("'a' has no values"));
  EXPECT_THAT([] { EmbeddingsOfText(""); }, ThrowsError("x.ark: holds no embedding"));
}

}  // namespace
}  // namespace senone
