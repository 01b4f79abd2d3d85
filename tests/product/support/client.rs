//! HTTP/1.1 by hand, so that a test can stop anywhere in a request. It never retries.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;

use rustls::{ClientConfig, ClientConnection};
use serde_json::Value;

use super::review::Answer;
use super::wait::PATIENCE;

#[derive(Debug)]
pub struct Reply {
    pub code: u16,
    /// In lower case.
    pub head: String,
    pub text: String,
}

pub struct Connection(BufReader<Stream>);

struct Stream {
    socket: TcpStream,
    tls: Option<ClientConnection>,
}

pub fn head(route: &str, length: usize) -> String {
    format!(
        "POST {route} HTTP/1.1\r\nHost: guard\r\nContent-Type: application/json\r\nContent-Length: {length}\r\n\r\n"
    )
}

impl Connection {
    pub fn open(address: SocketAddr, tls: Option<&Arc<ClientConfig>>) -> io::Result<Self> {
        let mut socket = TcpStream::connect(address)?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(PATIENCE))?;
        socket.set_write_timeout(Some(PATIENCE))?;
        let mut tls = tls.map(|config| ClientConnection::new(config.clone(), address.ip().into()).unwrap());
        if let Some(tls) = &mut tls {
            tls.complete_io(&mut socket)?;
        }
        Ok(Self(BufReader::new(Stream { socket, tls })))
    }

    pub fn send(&mut self, bytes: impl AsRef<[u8]>) -> io::Result<()> {
        let Stream { socket, tls } = self.0.get_mut();
        let Some(tls) = tls else { return socket.write_all(bytes.as_ref()) };
        let mut stream = rustls::Stream::new(tls, socket);
        stream.write_all(bytes.as_ref())?;
        stream.flush()
    }

    pub fn reply(&mut self) -> io::Result<Reply> {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if self.0.read_line(&mut head)? == 0 {
                return Err(ErrorKind::UnexpectedEof.into());
            }
        }
        let head = head.to_lowercase();
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
        self.0.read_exact(&mut body)?;
        Ok(Reply { code: head[9..12].parse().unwrap(), head, text: String::from_utf8(body).unwrap() })
    }

    pub fn get(&mut self, route: &str) -> io::Result<Reply> {
        self.send(format!("GET {route} HTTP/1.1\r\nHost: guard\r\n\r\n"))?;
        self.reply()
    }

    /// Like the API server, it takes an answer that comes before the whole body has gone.
    pub fn post(&mut self, route: &str, body: impl AsRef<[u8]>) -> io::Result<Reply> {
        let sent = self.send(head(route, body.as_ref().len())).and_then(|()| self.send(body));
        self.reply().map_err(|error| sent.err().unwrap_or(error))
    }

    #[track_caller]
    pub fn call(&mut self, route: &str, review: &Value) -> Answer {
        Answer::to(review, route, &self.post(route, review.to_string()).unwrap())
    }

    /// Returns once the server has closed the connection, with nothing more said.
    #[track_caller]
    pub fn wait_for_close(&mut self) {
        match self.0.read(&mut [0]).map_err(|error| error.kind()) {
            Ok(0) | Err(ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset) => {}
            other => panic!("the connection is still open: {other:?}"),
        }
    }
}

/// `rustls::Stream` would first try to write what is pending, and fail before it reads an early answer.
impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(tls) = &mut self.tls else { return self.socket.read(buffer) };
        while tls.wants_read() && tls.read_tls(&mut self.socket)? > 0 {
            tls.process_new_packets().map_err(io::Error::other)?;
        }
        tls.reader().read(buffer)
    }
}
