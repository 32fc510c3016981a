//! The schema of `[lists]` and `[secrets]`: names that are looked up. In each entry of a list, `*` stands for any text.
//!
//! The build script includes this file too, so it uses only files that the script includes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::pattern::Glob;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lists {
    /// Paths and symbols of stack frames. The first of these three lists that has a frame decides.
    pub project_frames: Vec<String>,
    pub runtime_frames: Vec<String>,
    pub library_frames: Vec<String>,
    /// Paths in a compiler's notes.
    pub system_headers: Vec<String>,
    /// Notes that every diagnostic of a kind carries, and that name no cause.
    pub stock_notes: Vec<String>,
    /// Names or paths of files.
    pub generated_files: Vec<String>,
    pub prose_files: Vec<String>,
    /// One of the first lines of a generated file.
    pub generated_marks: Vec<String>,
    /// Lines of a working tree's status.
    pub git_advice: Vec<String>,
    /// Words that tell of trouble.
    pub error_words: Vec<String>,
    pub warning_words: Vec<String>,
    /// Levels of a log's records.
    pub debug_levels: Vec<String>,
    pub info_levels: Vec<String>,
    pub warning_levels: Vec<String>,
    pub error_levels: Vec<String>,
    /// Lines that give one test's result.
    pub passed_tests: Vec<String>,
    pub failed_tests: Vec<String>,
    /// Lines of a failure's report, and the words that make its error an assertion.
    pub report_starts: Vec<String>,
    pub message_lines: Vec<String>,
    pub comparison_lines: Vec<String>,
    pub assertion_words: Vec<String>,
    /// Lines of a report under which stands what the test printed.
    pub output_titles: Vec<String>,
    /// Words before or after a test's name in the title of its report.
    pub title_words: Vec<String>,
    /// What stands before a step's exit status, and lines that say without one that a step failed.
    pub exit_phrases: Vec<String>,
    pub failing_exits: Vec<String>,
    /// A build tool's own lines among a compiler's.
    pub status_lines: Vec<String>,
    /// Programs whose arguments say what they look for.
    pub search_programs: Vec<String>,
    /// Paths of files for `source` that leave the proxy on PATH, and define no function in a tool's name.
    pub activation_scripts: Vec<String>,
    /// Commands that run a project's own program, each as its words with blanks between them.
    pub script_runners: Vec<String>,
    /// Paths of the files in which hosts keep the output of background tasks. The name without its extension is the id.
    pub task_files: Vec<String>,
    /// Names of databases, and of environments, that only tests use.
    pub test_databases: Vec<String>,
    /// Path globs for which a rule writes `$SYSTEM`, and `$CACHES`.
    pub system_folders: Vec<Glob>,
    pub caches: Vec<Glob>,
}

impl Lists {
    pub fn extend(&mut self, more: &Self) {
        self.project_frames.extend_from_slice(&more.project_frames);
        self.runtime_frames.extend_from_slice(&more.runtime_frames);
        self.library_frames.extend_from_slice(&more.library_frames);
        self.system_headers.extend_from_slice(&more.system_headers);
        self.stock_notes.extend_from_slice(&more.stock_notes);
        self.generated_files.extend_from_slice(&more.generated_files);
        self.prose_files.extend_from_slice(&more.prose_files);
        self.generated_marks.extend_from_slice(&more.generated_marks);
        self.git_advice.extend_from_slice(&more.git_advice);
        self.error_words.extend_from_slice(&more.error_words);
        self.warning_words.extend_from_slice(&more.warning_words);
        self.debug_levels.extend_from_slice(&more.debug_levels);
        self.info_levels.extend_from_slice(&more.info_levels);
        self.warning_levels.extend_from_slice(&more.warning_levels);
        self.error_levels.extend_from_slice(&more.error_levels);
        self.passed_tests.extend_from_slice(&more.passed_tests);
        self.failed_tests.extend_from_slice(&more.failed_tests);
        self.report_starts.extend_from_slice(&more.report_starts);
        self.message_lines.extend_from_slice(&more.message_lines);
        self.comparison_lines.extend_from_slice(&more.comparison_lines);
        self.assertion_words.extend_from_slice(&more.assertion_words);
        self.output_titles.extend_from_slice(&more.output_titles);
        self.title_words.extend_from_slice(&more.title_words);
        self.exit_phrases.extend_from_slice(&more.exit_phrases);
        self.failing_exits.extend_from_slice(&more.failing_exits);
        self.status_lines.extend_from_slice(&more.status_lines);
        self.search_programs.extend_from_slice(&more.search_programs);
        self.activation_scripts.extend_from_slice(&more.activation_scripts);
        self.script_runners.extend_from_slice(&more.script_runners);
        self.task_files.extend_from_slice(&more.task_files);
        self.test_databases.extend_from_slice(&more.test_databases);
        self.system_folders.extend_from_slice(&more.system_folders);
        self.caches.extend_from_slice(&more.caches);
    }
}

/// What a secret looks like.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Secrets {
    /// Beginnings that issuers give their tokens, each with the least length of a real one.
    pub tokens: BTreeMap<String, usize>,
    /// A name that ends in one of these, whatever its case and separators, is followed by a secret.
    pub names: Vec<String>,
    /// The same, for endings that count only as a word of their own after another, as in `DB_PASS`. Capitals match only capitals.
    pub last_words: Vec<String>,
    /// Words that a credential follows, as it does `Bearer`.
    pub schemes: Vec<String>,
    /// Names whose secret runs to the end of the line or the quotes, after a scheme if there is one.
    pub headers: Vec<String>,
    /// Words that a quoted secret follows, in any case.
    pub keywords: Vec<String>,
    /// Beginnings of URLs whose rest is a secret.
    pub urls: Vec<String>,
    /// Names that announce a secret only in a URL's query or a connection string.
    pub parameters: Vec<String>,
    /// Names of files in which every line holds a secret.
    pub files: Vec<String>,
    /// For text that is no command: options that `USER:SECRET` follows, and programs whose `-p` is a password.
    pub logins: Vec<String>,
    pub dash_p: Vec<String>,
}

impl Secrets {
    pub fn extend(&mut self, more: &Self) {
        self.tokens.extend(more.tokens.clone());
        self.names.extend_from_slice(&more.names);
        self.last_words.extend_from_slice(&more.last_words);
        self.schemes.extend_from_slice(&more.schemes);
        self.headers.extend_from_slice(&more.headers);
        self.keywords.extend_from_slice(&more.keywords);
        self.urls.extend_from_slice(&more.urls);
        self.parameters.extend_from_slice(&more.parameters);
        self.files.extend_from_slice(&more.files);
        self.logins.extend_from_slice(&more.logins);
        self.dash_p.extend_from_slice(&more.dash_p);
    }
}
