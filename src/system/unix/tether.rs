//! Ties the child's life to ours, against a signal that cannot be forwarded.

#[cfg(target_os = "linux")]
pub use by_pipe::Tether;
#[cfg(not(target_os = "linux"))]
pub use by_watcher::Tether;

#[cfg(target_os = "linux")]
mod by_pipe {
    use std::ffi::c_int;
    use std::io::{self, PipeReader, PipeWriter};
    use std::os::fd::AsRawFd;

    use crate::system::Process;

    /// While this lives, the kernel kills the child if we die.
    pub struct Tether {
        _ends: Option<(PipeReader, PipeWriter)>,
    }

    impl Tether {
        /// Closing one end of a pipe signals the owner of the other. The usual way, a parent-death signal, has to be
        /// set up between `fork` and `exec`, and giving up `posix_spawn` for that would cost half a millisecond.
        #[allow(unsafe_code, reason = "no safe crate offers F_SETSIG")]
        pub fn to(child: &Process) -> Self {
            const F_SETSIG: c_int = 10;
            let (ends, pid) = (io::pipe().ok(), child.pid.as_raw_nonzero().get());
            for end in ends.iter().flat_map(|(reader, writer)| [reader.as_raw_fd(), writer.as_raw_fd()]) {
                for (request, value) in
                    [(libc::F_SETOWN, pid), (F_SETSIG, libc::SIGKILL), (libc::F_SETFL, libc::O_ASYNC)]
                {
                    // SAFETY: the descriptor is open and ours, and each of these requests takes a plain integer.
                    unsafe { libc::fcntl(end, request, value) };
                }
            }
            Self { _ends: ends }
        }
    }
}

#[cfg(any(test, not(target_os = "linux")))]
mod by_watcher {
    use std::io::Write;
    use std::process::{Child, Command, Stdio};

    use crate::system::Process;

    /// Where the kernel offers nothing, a shell waits for a line from us, and kills the child if its input ends first.
    pub struct Tether(Option<Child>);

    impl Tether {
        pub fn to(child: &Process) -> Self {
            let mut watcher = Command::new("/bin/sh");
            watcher.args(["-c", &format!("read -r _ || kill -KILL {}", child.pid)]).env_clear().current_dir("/");
            watcher.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
            Self(crate::system::detach(&mut watcher).spawn().ok())
        }
    }

    impl Drop for Tether {
        fn drop(&mut self) {
            if let Some(watcher) = &mut self.0 {
                let _ = watcher.stdin.as_mut().map(|input| input.write_all(b"\n"));
                let _ = watcher.wait();
            }
        }
    }

    #[test]
    fn the_child_is_killed_if_the_tether_is_never_dropped() {
        use std::os::unix::process::ExitStatusExt;
        let mut child = Command::new("sleep").arg("60").spawn().unwrap();
        // Waiting closes the watcher's input, as our death would.
        Tether::to(&Process { pid: rustix::process::Pid::from_child(&child) }).0.take().unwrap().wait().unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGKILL));
    }
}
