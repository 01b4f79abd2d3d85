//! Writes to a file, pipe, socket or terminal without waiting for its reader.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::fs::{FileExt, FileTypeExt, OpenOptionsExt};
use std::path::Path;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::OFlags;
use rustix::net::SendFlags;

/// What a pipe that polls as writable is sure to take.
pub const PIPE_BUF: usize = if cfg!(target_os = "linux") { 4096 } else { 512 };

pub struct Outlet {
    pub file: File,
    pub method: Method,
}

pub enum Method {
    /// A regular file, or a non-blocking description that is ours alone.
    Write,
    /// A socket, where each call can ask not to wait.
    Send,
    /// A blocking description shared with others: ask first, and write little.
    Poll,
}

impl Outlet {
    pub fn append(path: &Path) -> io::Result<Outlet> {
        Ok(Outlet { file: non_blocking().create(true).mode(0o600).open(path)?, method: Method::Write })
    }

    /// Leaves the flags of `fd` alone: standard error and the parent process may share them.
    pub fn inherit(fd: BorrowedFd) -> io::Result<Outlet> {
        let file = File::from(fd.try_clone_to_owned()?);
        let kind = file.metadata()?.file_type();
        Ok(if kind.is_file() {
            Outlet { file, method: Method::Write }
        } else if kind.is_socket() {
            Outlet { file, method: Method::Send }
        } else {
            // Opening it again gives a description of our own, unless the pipe belongs to another user.
            match non_blocking().open(format!("/proc/self/fd/{}", fd.as_raw_fd())) {
                Ok(file) => Outlet { file, method: Method::Write },
                Err(_) => Outlet { file, method: Method::Poll },
            }
        })
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        match self.method {
            Method::Write => (&self.file).write(bytes),
            Method::Send => Ok(rustix::net::send(&self.file, bytes, SendFlags::DONTWAIT)?),
            Method::Poll if self.is_full() => Err(io::ErrorKind::WouldBlock.into()),
            Method::Poll => (&self.file).write(&bytes[..bytes.len().min(PIPE_BUF)]),
        }
    }

    /// How much can be written at once, so that no other writer comes between its bytes.
    pub fn atomic_bytes(&self) -> usize {
        if self.file.metadata().is_ok_and(|file| file.is_file()) { 4 * PIPE_BUF } else { PIPE_BUF }
    }

    pub fn is_full(&self) -> bool {
        rustix::event::poll(&mut [PollFd::new(&self.file, PollFlags::OUT)], Some(&Timespec::default())) != Ok(1)
    }
}

fn non_blocking() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.append(true).custom_flags((OFlags::NONBLOCK | OFlags::NOCTTY).bits().cast_signed());
    options
}

/// Whether an earlier run left part of a line at the end of a file.
pub fn ends_mid_line(path: &Path) -> bool {
    let last = path.metadata().ok().filter(|file| file.is_file()).and_then(|file| file.len().checked_sub(1));
    let mut byte = [0];
    last.is_some_and(|at| File::open(path).and_then(|file| file.read_exact_at(&mut byte, at)).is_ok()) && byte != *b"\n"
}
