//! Keeps lines whole on an outlet that may take part of a write, or none.

use std::fs::Metadata;
use std::io::{self, ErrorKind};

use crate::audit::outlet::Outlet;

pub struct Stream {
    outlet: Outlet,
    /// See [`Outlet::atomic_bytes`].
    pub atomic_bytes: usize,
    /// The rest of a line that did not fit. Whoever comes next sends it first, so lines never interleave and a
    /// cancelled call tears nothing.
    rest: Vec<u8>,
    /// Counts the lines that were cut, to tell whose `rest` it is.
    cuts: u64,
    /// The last byte written was not a line's end.
    mid_line: bool,
    health: Health,
}

#[derive(Clone, Copy, PartialEq)]
enum Health {
    Writable,
    /// A line ran out of patience, and the reader has made no room since. No other line waits meanwhile.
    Stalled,
    /// The file was deleted and no new one can be made: what is written to it would be lost.
    Deleted,
}

/// How far one caller's line has got.
#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    NothingSent,
    /// It is the line with this number in [`Stream::cuts`], and its end was left in [`Stream::rest`].
    PartlySent(u64),
    Sent,
}

/// What one try made of several lines.
#[derive(Clone, Copy)]
pub struct Attempt {
    pub bytes_sent: usize,
    /// Of the line that the write ended in, if it ended in one.
    pub cut_line: Progress,
}

impl Stream {
    pub fn new(outlet: Outlet, mid_line: bool) -> Stream {
        Stream {
            atomic_bytes: outlet.atomic_bytes(),
            outlet,
            rest: Vec::new(),
            cuts: 0,
            mid_line,
            health: Health::Writable,
        }
    }

    pub fn is_stalled(&self) -> bool {
        self.health == Health::Stalled
    }

    pub fn metadata(&self) -> io::Result<Metadata> {
        self.outlet.file.metadata()
    }

    pub fn move_to(&mut self, outlet: Outlet, mid_line: bool) {
        self.atomic_bytes = outlet.atomic_bytes();
        (self.outlet, self.mid_line, self.health) = (outlet, mid_line, Health::Writable);
    }

    pub fn mark_deleted(&mut self) {
        self.health = Health::Deleted;
    }

    /// Whether all is well with the outlet, and no line is unfinished.
    pub fn is_clear(&self) -> bool {
        self.health == Health::Writable && !self.mid_line && self.rest.is_empty()
    }

    /// Sends nothing unless it is clear.
    pub fn try_lines(&mut self, lines: &[u8]) -> Attempt {
        let (mut unsent, mut cut_line) = (lines, Progress::NothingSent);
        if self.is_clear() && self.send(&mut unsent).is_err() && self.mid_line {
            cut_line = self.keep_rest(unsent.split_inclusive(|byte| *byte == b'\n').next().unwrap_or_default());
        }
        Attempt { bytes_sent: lines.len() - unsent.len(), cut_line }
    }

    /// Gets `line` as far out as it can.
    pub fn advance(&mut self, line: &[u8], progress: &mut Progress) -> io::Result<()> {
        if let Progress::PartlySent(number) = *progress
            && (number != self.cuts || self.rest.is_empty())
        {
            // Another caller has sent the rest of it.
            return Ok(());
        }
        match self.health {
            Health::Deleted => {
                return Err(io::Error::new(ErrorKind::NotFound, "the file was deleted, and a new one cannot be made"));
            }
            Health::Stalled if self.outlet.is_full() => return Err(ErrorKind::WouldBlock.into()),
            Health::Stalled | Health::Writable => self.health = Health::Writable,
        }
        self.send_rest()?;
        match progress {
            Progress::PartlySent(_) | Progress::Sent => Ok(()),
            Progress::NothingSent => self.begin(line, progress),
        }
    }

    /// Returns the error to report.
    pub fn give_up(&mut self, progress: Progress, error: io::Error) -> io::Error {
        // A line reported as failed must not turn up later.
        if progress != Progress::NothingSent {
            self.rest = Vec::new();
        }
        if error.kind() != ErrorKind::WouldBlock {
            return error;
        }
        self.health = Health::Stalled;
        io::Error::new(ErrorKind::TimedOut, "its reader is not reading")
    }

    fn keep_rest(&mut self, rest: &[u8]) -> Progress {
        self.rest = rest.to_vec();
        self.cuts += 1;
        Progress::PartlySent(self.cuts)
    }

    fn send_rest(&mut self) -> io::Result<()> {
        let rest = std::mem::take(&mut self.rest);
        let mut unsent = rest.as_slice();
        self.send(&mut unsent).inspect_err(|_| self.rest = unsent.to_vec())
    }

    fn begin(&mut self, line: &[u8], progress: &mut Progress) -> io::Result<()> {
        if self.mid_line {
            self.send(&mut &b"\n"[..])?;
        }
        let mut unsent = line;
        self.send(&mut unsent).inspect_err(|_| {
            if unsent.len() < line.len() {
                *progress = self.keep_rest(unsent);
            }
        })
    }

    fn send(&mut self, unsent: &mut &[u8]) -> io::Result<()> {
        while !unsent.is_empty() {
            match self.outlet.write(unsent) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(sent) => {
                    self.mid_line = unsent[sent - 1] != b'\n';
                    *unsent = &unsent[sent..];
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
