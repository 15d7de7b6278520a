#include "src/training/progress.h"

#include <gmock/gmock.h>
#include <pty.h>
#include <unistd.h>

#include <functional>

namespace senone {
namespace {

/// What a terminal on standard error receives from `print`.
std::string OnTerminal(const std::function<void()>& print) {
  int screen = -1;
  int terminal = -1;
  if (openpty(&screen, &terminal, nullptr, nullptr, nullptr) != 0) return "no terminal";
  const int original = dup(STDERR_FILENO);
  dup2(terminal, STDERR_FILENO);
  print();
  dup2(original, STDERR_FILENO);
  close(original);
  close(terminal);
  std::string received;
  for (char byte = 0; read(screen, &byte, 1) == 1;) received += byte;
  close(screen);
  return received;
}

TEST(Progress, DrawsItsBarWithoutAutowrapAndErasesIt) {
  const std::string received = OnTerminal([] {
    Progress progress(4);
    progress.CountStep(1);
    progress.Show(2.5);
  });
  EXPECT_THAT(received, testing::StartsWith("\x1b[?7l\r[#####...............]  25%  loss 2.500"));
  EXPECT_THAT(received, testing::EndsWith("left\x1b[K\x1b[?7h\r\x1b[K"));
}

}  // namespace
}  // namespace senone
