//! Which of our ancestors chose one of our streams, and how long they have been running.

use std::time::Duration;

#[cfg(target_os = "macos")]
use by_libproc as process;
#[cfg(not(target_os = "macos"))]
use by_proc as process;

use crate::system::{Origin, Outlet};

const INIT: i32 = 1;

pub fn age_of_session() -> Option<Duration> {
    process::age(super::group::session_leader()?)
}

impl Outlet {
    /// The nearest ancestor that has another stream in this one's place. `None` if all that can be seen share it, as
    /// in a sandbox that hides the other processes.
    pub fn origin(self) -> Option<Origin> {
        let number = std::os::fd::AsRawFd::as_raw_fd(&self.descriptor());
        let ours = process::own_stream(number)?;
        let mut pid = rustix::process::getppid()?.as_raw_nonzero().get();
        loop {
            let reads_it = match process::stream(pid, number) {
                Some(theirs) if theirs == ours => {
                    pid = process::parent(pid).filter(|&parent| parent >= INIT)?;
                    continue;
                }
                // Init is the parent of orphans, such as a pipeline in the background whose shell has ended.
                None if pid == INIT => Some(false),
                // A shell may have become the command that it made the pipe for, as in `wc -l <(…)`.
                _ if process::was_given(pid, &ours) => Some(false),
                _ => process::holds(pid, &ours),
            };
            return Some(Origin { program: process::program(pid)?, reads_it });
        }
    }
}

#[cfg(not(target_os = "macos"))]
mod by_proc {
    use std::fs;
    use std::path::PathBuf;
    use std::time::Duration;

    /// `/proc` gives times in hundredths of a second.
    const TICK: Duration = Duration::from_millis(10);

    /// A stream as `/proc` names it: `pipe:[123]`, `socket:[123]` or a path.
    type Stream = PathBuf;

    pub fn own_stream(number: i32) -> Option<Stream> {
        fs::read_link(format!("/proc/self/fd/{number}")).ok()
    }

    pub fn stream(pid: i32, number: i32) -> Option<Stream> {
        fs::read_link(format!("/proc/{pid}/fd/{number}")).ok()
    }

    /// A number of the process's `stat`, counted from 1 as the manual does. The second is a name, which may hold anything.
    fn stat_field(pid: i32, field: usize) -> Option<u32> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').nth(field - 3)?.parse().ok()
    }

    pub fn parent(pid: i32) -> Option<i32> {
        stat_field(pid, 4)?.try_into().ok()
    }

    pub fn age(pid: i32) -> Option<Duration> {
        let uptime: f64 = fs::read_to_string("/proc/uptime").ok()?.split(' ').next()?.parse().ok()?;
        Duration::try_from_secs_f64(uptime).ok()?.checked_sub(TICK * stat_field(pid, 22)?)
    }

    /// Whether the process has the stream as its input, or as a descriptor that one of its arguments names.
    pub fn was_given(pid: i32, ours: &Stream) -> bool {
        let arguments = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
        let arguments = String::from_utf8_lossy(&arguments);
        let named = arguments.split('\0').filter_map(|word| word.rsplit_once("/fd/")?.1.parse().ok());
        named.chain([0]).any(|number| stream(pid, number).as_ref() == Some(ours))
    }

    /// The name of a process that runs a script is the script's, so the program's file is asked first.
    pub fn program(pid: i32) -> Option<String> {
        match fs::read_link(format!("/proc/{pid}/exe")) {
            Ok(path) => Some(path.file_name()?.to_string_lossy().into_owned()),
            Err(_) => Some(fs::read_to_string(format!("/proc/{pid}/comm")).ok()?.trim_end().to_owned()),
        }
    }

    /// Whether the process has the stream's other end.
    pub fn holds(pid: i32, stream: &Stream) -> Option<bool> {
        // The two ends of a pipe have one name, but those of a socket do not. Any socket is taken for the other end.
        let is_socket = |stream: &Stream| stream.to_string_lossy().starts_with("socket:");
        for descriptor in fs::read_dir(format!("/proc/{pid}/fd")).ok()?.flatten() {
            match fs::read_link(descriptor.path()) {
                Ok(theirs) if theirs == *stream || (is_socket(stream) && is_socket(&theirs)) => return Some(true),
                Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => return None,
                _ => {}
            }
        }
        Some(false)
    }
}

#[cfg(target_os = "macos")]
#[allow(unsafe_code, reason = "no safe crate reads another process's descriptors")]
mod by_libproc {
    use std::ffi::c_int;
    use std::time::{Duration, UNIX_EPOCH};

    /// What `proc_pidfdinfo` is asked for to describe a file, a socket and a pipe.
    const FLAVOURS: [c_int; 3] = [1, 3, 6];

    /// How the three descriptions all start, and room for the longest.
    #[repr(C)]
    struct Description {
        opening: [u64; 3],
        stat: libc::vinfo_stat,
        /// The kernel's handle of a pipe or socket.
        handle: u64,
        /// That of a pipe's other end.
        peer: u64,
        rest: [u8; 1024],
    }

    #[derive(PartialEq)]
    pub struct Stream {
        device: u32,
        inode: u64,
        handle: u64,
    }

    pub fn own_stream(number: i32) -> Option<Stream> {
        stream(rustix::process::getpid().as_raw_nonzero().get(), number)
    }

    pub fn stream(pid: i32, number: i32) -> Option<Stream> {
        let it = describe(pid, number)?;
        Some(Stream { device: it.stat.vst_dev, inode: it.stat.vst_ino, handle: it.handle })
    }

    /// Whether the process has the pipe as its input, or where bash puts its first process substitutions.
    pub fn was_given(pid: i32, ours: &Stream) -> bool {
        [0, 63, 62].into_iter().filter_map(|number| describe(pid, number)).any(|theirs| theirs.peer == ours.handle)
    }

    fn describe(pid: i32, number: i32) -> Option<Description> {
        FLAVOURS.into_iter().find_map(|flavour| {
            // SAFETY: all zeroes is a valid description, and the call writes no more than the size that it is given.
            let (written, it) = unsafe {
                let mut it: Description = std::mem::zeroed();
                (libc::proc_pidfdinfo(pid, number, flavour, (&raw mut it).cast(), size_of_val(&it) as c_int), it)
            };
            (written > 0).then_some(it)
        })
    }

    fn information(pid: i32) -> Option<libc::proc_bsdinfo> {
        // SAFETY: all zeroes is a valid `proc_bsdinfo`, and the call writes no more than the size that it is given.
        unsafe {
            let mut it: libc::proc_bsdinfo = std::mem::zeroed();
            let size = size_of_val(&it) as c_int;
            (libc::proc_pidinfo(pid, libc::PROC_PIDTBSDINFO, 0, (&raw mut it).cast(), size) == size).then_some(it)
        }
    }

    pub fn parent(pid: i32) -> Option<i32> {
        information(pid)?.pbi_ppid.try_into().ok()
    }

    pub fn age(pid: i32) -> Option<Duration> {
        let it = information(pid)?;
        (UNIX_EPOCH + Duration::from_secs(it.pbi_start_tvsec) + Duration::from_micros(it.pbi_start_tvusec))
            .elapsed()
            .ok()
    }

    /// Another user's process has no name that we may read.
    pub fn program(pid: i32) -> Option<String> {
        let name = information(pid).map(|it| it.pbi_comm).unwrap_or_default();
        let bytes: Vec<u8> = name.into_iter().take_while(|&byte| byte != 0).map(i8::cast_unsigned).collect();
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// A process that chose a pipe for its child is taken to read it.
    pub fn holds(pid: i32, _stream: &Stream) -> Option<bool> {
        information(pid).map(|_| true)
    }
}
