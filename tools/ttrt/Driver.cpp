#include "tools/ttrt/Driver.h"

#include "tools/ttrt/Job.h"
#include "tools/ttrt/Json.h"

#include <algorithm>
#include <map>
#include <set>

namespace tilewright::ttrt {
namespace {

struct FoundFile {
  fs::path path;
  fs::path name;
};

Status searchFolder(const fs::path &folder, std::vector<FoundFile> &files) {
  std::set<fs::path> found;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(
           folder, fs::directory_options::skip_permission_denied, error);
       !error && entry != end(entry); entry.increment(error)) {
    std::error_code ignored;
    std::string extension = extensionOf(entry->path());
    if ((extension == ".ttm" || extension == ".ttnn") &&
        !entry->is_directory(ignored)) {
      found.insert(entry->path());
    }
  }
  for (const fs::path &path : found) {
    files.push_back({path, path.lexically_relative(folder)});
  }
  errno = error.value();
  return error ? systemError("search", folder) : Status();
}

Result<std::vector<FoundFile>> findFiles(const Options &options) {
  if (options.subcommand == "query") {
    return std::vector<FoundFile>(1);
  }
  std::vector<FoundFile> files;
  for (fs::path path : options.paths) {
    if (std::error_code ignored; fs::is_directory(path, ignored)) {
      TW_TRY(searchFolder(path, files));
    } else {
      files.push_back({path, path.filename()});
    }
  }
  if (files.empty()) {
    return makeError(ErrorKind::InvalidInput, "{} holds no .ttm or .ttnn file",
                     options.paths.front());
  }
  // Files from different folders must not share their artifacts.
  std::map<fs::path, int> uses;
  for (FoundFile &file : files) {
    if (int count = ++uses[file.name]; count > 1) {
      file.name += fmt::format("+{}", count);
    }
  }
  return files;
}

Status perform(Job &job) {
  const std::string &name = job.options.subcommand;
  auto *action = name == "query"   ? query
                 : name == "read"  ? read
                 : name == "check" ? check
                                   : run;
  return withoutExceptions([&] { return action(job); });
}

/// Says in an earlier run's files that they are not this run's, in case this
/// one never gets to write them.
void voidEarlierReports(const Options &options) {
  std::vector<FileReport> reports;
  for (const std::string &path :
       options.paths.empty() ? std::vector<std::string>(1) : options.paths) {
    reports.push_back({path, Outcome::Error, "ttrt did not finish", {}});
  }
  voidEarlierFile(options.resultFile, resultsToJson(options, reports));
  voidEarlierFile(options.reportFile, "");
  voidEarlierFile(options.traceFile, "");
}

/// Sets aside the tensors that an earlier run of one file left.
Status clearTensorsOf(const Options &options, const FoundFile &file,
                      bool oneOfSeveral, OutputFiles &outputs) {
  if (oneOfSeveral && !options.outputDir.empty()) {
    TW_TRY(outputs.clear(options.outputDir / file.name));
  }
  if (options.saveArtifacts || options.saveGolden) {
    TW_TRY(outputs.clear(options.artifactDir / file.name / "run"));
  }
  return {};
}

Status performAll(const Options &options, Console &console,
                  std::vector<FileReport> &reports) {
  voidEarlierReports(options);
  OutputFiles outputs(options);
  if (!options.outputDir.empty()) {
    TW_TRY(outputs.clear(options.outputDir));
  }
  if (!options.logFile.empty()) {
    TW_TRY(console.openLog(options.logFile));
  }
  for (const std::string &note : options.notes) {
    console.note(note);
  }
  Artifacts artifacts(options.artifactDir);
  if (options.cleanArtifacts) {
    TW_TRY(artifacts.clean());
  }
  TW_TRY_VALUE(files, findFiles(options));
  if (options.subcommand == "run" || options.subcommand == "perf") {
    for (const FoundFile &file : files) {
      TW_TRY(clearTensorsOf(options, file, files.size() > 1, outputs));
    }
  }
  Recording recording(/*modelsTime=*/true);
  std::set<std::string> dispatchNames;
  for (const FoundFile &file : files) {
    Job job = {options,   console,   artifacts,       outputs,
               file.path, file.name, files.size() > 1};
    job.report.path = file.path;
    job.dispatchNames = &dispatchNames;
    job.recording = options.subcommand == "perf" ? &recording : nullptr;
    if (Status status = perform(job); !status.ok()) {
      job.fail(Outcome::Error, status.message());
    }
    if (options.subcommand != "query" && options.subcommand != "read") {
      constexpr const char *kVerdicts[] = {"SKIP", "PASS", "FAIL", "ERROR"};
      console.say(fmt::format(
          "{} {}", kVerdicts[static_cast<size_t>(job.report.outcome)],
          job.report.path));
    }
    reports.push_back(std::move(job.report));
  }
  if (recording.runCount() != 0 && !options.reportFile.empty()) {
    TW_TRY(recording.writeReport(options.reportFile));
  }
  if (recording.runCount() != 0 && !options.traceFile.empty()) {
    TW_TRY(recording.writeTrace(options.traceFile));
  }
  return {};
}

} // namespace

ExitStatus runSubcommand(const Options &options) {
  Console console;
  std::vector<FileReport> reports;
  Status performed = performAll(options, console, reports);

  Outcome worst = Outcome::Skip;
  size_t passed = 0;
  for (const FileReport &report : reports) {
    worst = std::max(worst, report.outcome);
    passed += report.outcome == Outcome::Pass;
  }
  if (reports.size() > 1 && options.subcommand != "read") {
    console.say(fmt::format("{} of {} files passed", passed, reports.size()));
  }
  if (performed.ok() && worst == Outcome::Skip) {
    performed = {ErrorKind::InvalidInput, "there was nothing to run"};
  }
  Status written =
      writeFile(options.resultFile, asBytes(resultsToJson(options, reports)));
  for (const Status &status : {performed, written, console.status()}) {
    if (!status.ok()) {
      console.error(status.message());
      worst = Outcome::Error;
    }
  }
  return worst == Outcome::Pass        ? kPassed
         : worst == Outcome::TestError ? kCheckFailed
                                       : kError;
}

} // namespace tilewright::ttrt
