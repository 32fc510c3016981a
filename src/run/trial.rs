//! Runs a configured hook the way its host would, for `doctor`.

use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(10);

/// Gives what the line printed, stdout and stderr together. `table` is added to the system's layer.
pub fn trial(line: &str, payload: &[u8], table: &Path) -> io::Result<String> {
    let (mut input, mut output) = (tempfile::tempfile()?, tempfile::tempfile()?);
    input.write_all(payload)?;
    input.rewind()?;
    let mut command = crate::system::shell_command(line);
    command.env("RTK_LIKE_SYSTEM", table).stdin(input);
    let mut child = command.stdout(Stdio::from(output.try_clone()?)).stderr(output.try_clone()?).spawn()?;
    let began = Instant::now();
    while child.try_wait()?.is_none() {
        if began.elapsed() > PATIENCE {
            child.kill()?;
            return Err(io::Error::new(
                io::ErrorKind::TimedOut,
                format!("no answer within {} seconds", PATIENCE.as_secs()),
            ));
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    let mut printed = Vec::new();
    output.rewind()?;
    output.take(1 << 20).read_to_end(&mut printed)?;
    Ok(String::from_utf8_lossy(&printed).into_owned())
}
