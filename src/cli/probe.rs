//! `probe`: for `helm test`, since the image has no other program.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;

use crate::text::Plain;

#[derive(clap::Args)]
pub struct Args {
    /// The admin listener
    #[arg(value_name = "HOST:PORT")]
    address: String,
}

pub fn run(Args { address }: Args) -> anyhow::Result<ExitCode> {
    let mut stream = TcpStream::connect(&address).with_context(|| format!("cannot connect to {address}"))?;
    stream.set_read_timeout(Some(Duration::from_secs(10)))?;
    write!(stream, "GET /readyz HTTP/1.0\r\nHost: {address}\r\n\r\n")?;
    let mut answer = String::new();
    stream.take(4096).read_to_string(&mut answer).with_context(|| format!("no answer from {address}"))?;
    println!("{}", Plain(answer.lines().last().unwrap_or_default()));
    Ok(if answer.split(' ').nth(1) == Some("200") { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
