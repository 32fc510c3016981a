//! The results of Claude Code's tools: read as an outcome, and written again with other text.

use std::path::Path;

use serde_json::{Value, json};

use crate::hosts::event::{Call, Outcome, Payload, Prints};
use crate::hosts::standard;

/// The host's own tools whose results may be condensed.
pub const OTHER_TOOLS: &str = "Read|Grep|Glob";

pub fn prints(payload: &Payload) -> Option<Prints> {
    let input = payload.at("tool_input");
    match payload.text("tool_name")? {
        "Grep" if payload.is("tool_response.mode", "content") => Some(Prints::Hits(input["pattern"].as_str()?.into())),
        "Grep" if payload.is("tool_response.mode", "files_with_matches") => Some(Prints::Paths),
        "Glob" => Some(Prints::Paths),
        // A read of chosen lines wants those very lines.
        "Read" if input["offset"].is_null() && input["limit"].is_null() => {
            let path = Path::new(input["file_path"].as_str()?);
            let task = path.file_name()?.to_str()?.strip_suffix(".output")?;
            path.parent()?.ends_with("tasks").then(|| Prints::Background(task.to_owned()))
        }
        _ => None,
    }
}

pub fn outcome(payload: &Payload, call: &Call) -> Outcome {
    let response = payload.at("tool_response");
    if !call.lines.is_empty() {
        return of_shell(response);
    }
    let (output, is_only_text) = match (prints(payload), response) {
        (Some(Prints::Hits(_)), _) => (standard::text_of(&response["content"]), true),
        (Some(Prints::Paths), _) => (standard::text_of(&response["filenames"]), true),
        (Some(Prints::Background(_)), _) => (standard::text_of(&response["file"]["content"]), true),
        (None, Value::Array(blocks)) => (standard::text_of(response), blocks.iter().all(|it| it["type"] == "text")),
        (None, _) => (standard::text_of(response), response.is_string()),
    };
    let file = &response["file"];
    let is_cut = file["numLines"].as_u64() < file["totalLines"].as_u64();
    Outcome {
        frame: (is_only_text && output.is_some()).then(Default::default),
        output: output.unwrap_or_else(|| response.to_string()),
        spilled: file["filePath"].as_str().filter(|_| is_cut).map(Into::into),
        ..Outcome::default()
    }
}

fn of_shell(response: &Value) -> Outcome {
    let background = response["backgroundTaskId"].as_str().map(str::to_owned);
    let finished = response["interrupted"] != true && background.is_none();
    Outcome {
        output: response["stdout"].as_str().unwrap_or_default().to_owned(),
        spilled: response["persistedOutputPath"].as_str().map(Into::into),
        background,
        // The host explains a status only when it is the 1 that it does not count as a failure.
        status: finished.then_some(i32::from(!response["returnCodeInterpretation"].is_null())),
        frame: (finished && response["isImage"] != true && response["stdout"].is_string()).then(Default::default),
        ..Outcome::default()
    }
}

/// The result with this text for its output. The host takes it only in the tool's own shape.
pub fn replaced(payload: &Payload, text: &str) -> Value {
    let mut response = payload.at("tool_response").clone();
    match (prints(payload), &mut response) {
        (Some(Prints::Hits(_)), _) => response["content"] = text.into(),
        (Some(Prints::Paths), _) => response["filenames"] = text.lines().collect(),
        (Some(Prints::Background(_)), _) => {
            let (file, lines) = (&mut response["file"], json!(text.lines().count()));
            (file["content"], file["numLines"], file["totalLines"]) = (text.into(), lines.clone(), lines);
        }
        (None, Value::Object(fields)) if super::SHELLS.iter().any(|shell| payload.is("tool_name", shell)) => {
            // With these the host would show our text as a preview of that file.
            fields.retain(|key, _| !key.starts_with("persistedOutput"));
            fields.insert("stdout".to_owned(), text.into());
            fields.entry("stderr").or_insert("".into());
            fields.entry("interrupted").or_insert(false.into());
        }
        (None, Value::Array(_)) => response = json!([{ "type": "text", "text": text }]),
        (None, _) => response = text.into(),
    }
    response
}
