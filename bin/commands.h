#pragma once

#include "bin/command-line.h"

namespace senone {

// Each command has a file of its name here, and a row in the table in main.cc.

void AlignCommand(CommandLine& command_line);
void BenchCommand(CommandLine& command_line);
void CheckCommand(CommandLine& command_line);
void EerCommand(CommandLine& command_line);
void ExportCommand(CommandLine& command_line);
void InfoCommand(CommandLine& command_line);
void LmCommand(CommandLine& command_line);
void PldaCommand(CommandLine& command_line);
void ScoreCommand(CommandLine& command_line);
void EmbedCommand(CommandLine& command_line);
void TrainCommand(CommandLine& command_line);
void TranscribeCommand(CommandLine& command_line);
void TuneCommand(CommandLine& command_line);
void VerifyCommand(CommandLine& command_line);

}  // namespace senone
