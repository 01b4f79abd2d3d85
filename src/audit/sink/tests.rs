use std::fs::{self, File};
use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{UnixDatagram, UnixStream};

use rustix::fs::{OFlags, fcntl_getfl};

use super::*;
use crate::audit::outlet::Method;

fn line(letter: u8, length: usize) -> Vec<u8> {
    [vec![letter; length], vec![b'\n']].concat()
}

/// A sink and its reader, for each way of writing.
fn streams() -> [(Sink, File); 3] {
    let inherited = |reader: OwnedFd, writer: OwnedFd| {
        let sink = Sink::new(Outlet::inherit(writer.as_fd()).unwrap(), false);
        assert!(!fcntl_getfl(&writer).unwrap().contains(OFlags::NONBLOCK));
        (sink, File::from(reader))
    };
    let (pipe, socket, foreign) = (io::pipe().unwrap(), UnixStream::pair().unwrap(), io::pipe().unwrap());
    let polled = Outlet { file: OwnedFd::from(foreign.1).into(), method: Method::Poll };
    [
        inherited(pipe.0.into(), pipe.1.into()),
        inherited(socket.0.into(), socket.1.into()),
        (Sink::new(polled, false), OwnedFd::from(foreign.0).into()),
    ]
}

fn drain(mut reader: File) -> std::thread::JoinHandle<String> {
    std::thread::spawn(move || {
        let mut text = String::new();
        reader.read_to_string(&mut text).unwrap();
        text
    })
}

async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    let start = Instant::now();
    while !holds().await {
        assert!(start.elapsed() < Duration::from_secs(5));
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn long_lines_from_many_tasks_stay_whole() {
    for (sink, reader) in streams() {
        let (sink, text) = (Arc::new(sink), drain(reader));
        let mut writers = tokio::task::JoinSet::new();
        for letter in b'a'..=b'h' {
            let sink = sink.clone();
            writers.spawn(async move {
                for length in [10, 5_000, 100_000] {
                    sink.write(&line(letter, length)).await.unwrap();
                }
            });
        }
        writers.join_all().await;
        drop(sink);
        let text = text.join().unwrap();
        assert_eq!((text.lines().count(), text.len()), (24, 8 * 105_013));
        assert!(text.lines().all(|line| line.bytes().all(|byte| byte == line.as_bytes()[0])));
    }
}

#[tokio::test]
async fn lines_that_are_ready_together_share_a_write() {
    let (reader, writer) = UnixDatagram::pair().unwrap();
    let sink = Sink::new(Outlet::inherit(writer.as_fd()).unwrap(), false);
    tokio::try_join!(sink.write(b"one\n"), sink.write(b"two\n"), sink.write(b"three\n")).unwrap();
    let mut datagram = [0; 100];
    let length = reader.recv(&mut datagram).unwrap();
    assert_eq!(&datagram[..length], b"one\ntwo\nthree\n");
}

#[tokio::test]
async fn when_the_reader_stops_exactly_the_lines_that_succeeded_are_written() {
    for (sink, reader) in streams() {
        let lines: Vec<String> = (0..2_000).map(|number| format!("{number:0>700}\n")).collect();
        let results = futures_util::future::join_all(lines.iter().map(|line| sink.write(line.as_bytes()))).await;
        let succeeded: Vec<&str> = lines.iter().zip(results).filter(|(_, r)| r.is_ok()).map(|(l, _)| &**l).collect();
        assert!((1..lines.len()).contains(&succeeded.len()));
        drop(sink);
        let text = drain(reader).join().unwrap();
        assert!(text.split_inclusive('\n').filter(|line| line.ends_with('\n')).eq(succeeded));
    }
}

#[tokio::test]
async fn a_blocked_reader_fails_writes_quickly_and_is_recovered_from() {
    for (sink, reader) in streams() {
        let start = Instant::now();
        assert_eq!(sink.write(&line(b'a', 1 << 21)).await.unwrap_err().kind(), ErrorKind::TimedOut);
        assert!((PATIENCE..Duration::from_millis(500)).contains(&start.elapsed()), "{:?}", start.elapsed());
        let at_once = futures_util::FutureExt::now_or_never(sink.write(b"lost\n"));
        assert_eq!(at_once.unwrap().unwrap_err().kind(), ErrorKind::TimedOut);

        let text = drain(reader);
        eventually(async || sink.write(b"next\n").await.is_ok()).await;
        drop(sink);
        assert_eq!(text.join().unwrap().trim_start_matches('a'), "\nnext\n");
    }
}

#[tokio::test]
async fn the_line_of_a_cancelled_call_is_finished_by_the_next() {
    for (sink, reader) in streams() {
        let long = line(b'a', 300_000);
        assert!(futures_util::FutureExt::now_or_never(sink.write(&long)).is_none());
        let text = drain(reader);
        sink.write(b"next\n").await.unwrap();
        drop(sink);
        assert!(text.join().unwrap().as_bytes() == [&long[..], b"next\n"].concat());
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_full_disk_is_an_error() {
    let sink = Sink::open(Path::new("/dev/full")).unwrap();
    assert_eq!(sink.write(b"a\n").await.unwrap_err().kind(), ErrorKind::StorageFull);
}

#[tokio::test]
async fn a_file_is_private_and_appended_to_on_a_new_line() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("audit.log");
    Sink::open(&path).unwrap().write(b"one\n").await.unwrap();
    assert_eq!(path.metadata().unwrap().mode() & 0o777, 0o600);
    Sink::open(&path).unwrap().write(b"two\ntor").await.unwrap();
    Sink::open(&path).unwrap().write(b"three\n").await.unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "one\ntwo\ntor\nthree\n");
}

#[tokio::test]
async fn a_file_can_be_rotated_by_truncation_or_rename() {
    let folder = tempfile::tempdir().unwrap();
    let (path, old) = (folder.path().join("audit.log"), folder.path().join("audit.log.1"));
    let sink = Sink::open(&path).unwrap();
    sink.write(b"one\n").await.unwrap();
    File::create(&path).unwrap();
    sink.write(b"two\n").await.unwrap();
    fs::rename(&path, &old).unwrap();
    eventually(async || path.exists()).await;
    sink.write(b"three\n").await.unwrap();
    assert_eq!([old, path].map(|path| fs::read_to_string(path).unwrap()), ["two\n", "three\n"]);
}

#[tokio::test]
async fn a_deleted_folder_is_an_error_until_it_is_back() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("audit.log");
    let sink = Sink::open(&path).unwrap();
    fs::remove_dir_all(&folder).unwrap();
    eventually(async || sink.write(b"lost\n").await.is_err()).await;
    fs::create_dir(&folder).unwrap();
    eventually(async || sink.write(b"kept\n").await.is_ok()).await;
    assert_eq!(fs::read_to_string(&path).unwrap(), "kept\n");
}
